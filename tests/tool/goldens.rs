//! Stored frames, and blessing.

use std::io::Cursor;
use std::process::Stdio;
use std::{fs, thread, time};

use beamcheck::Hash;
use serde_json::{Value, json};

use crate::project::Project;

const INDEX: &str = "goldens/hashes.json";

/// A test for each name, whose frame has that name and this border.
fn format_frame_tests(frames: &[(&str, u8)]) -> String {
    let test = |(name, colour): &(&str, u8)| {
        format!(
            "[[test]]\nname = '{name}'\nsteps = [{{ poke = {{ Colour = {colour} }}, frames = 2, frame = '{name}' }}]\n"
        )
    };
    frames.iter().map(test).collect()
}

fn create_blessed_project(frames: &[(&str, u8)]) -> Project {
    let project = Project::with_tests(&format_frame_tests(frames));
    project.run("test --bless").assert_exit_code(0);
    project
}

fn index(project: &Project) -> Value {
    serde_json::from_str(&project.read(INDEX)).unwrap()
}

/// The indices in a PNG.
pub fn pixels(project: &Project, name: &str) -> Option<Vec<u8>> {
    let file = Cursor::new(fs::read(project.path(name)).ok()?);
    let mut reader = png::Decoder::new(file).read_info().ok()?;
    let mut pixels = vec![0; reader.output_buffer_size()?];
    reader.next_frame(&mut pixels).ok().map(|_| pixels)
}

#[test]
fn only_bless_writes_a_golden_whose_image_matches_its_hash() {
    let project = Project::with_tests(&format_frame_tests(&[("red", 2)]));
    project
        .run("test")
        .assert_exit_code(1)
        .assert_contains("the frame `red` has no golden");
    assert!(!project.path("goldens").exists());
    project
        .run("test --bless")
        .assert_exit_code(0)
        .assert_contains("added `red`");
    project
        .run("test --bless")
        .assert_exit_code(0)
        .assert_not_contains("`red`");
    project.run("test").assert_exit_code(0);
    let image = pixels(&project, "goldens/red.png").unwrap();
    assert_eq!(image[0], 2);
    assert_eq!(
        index(&project)["frames"]["red"]["sha256"],
        Hash::of(&image).to_string()
    );
}

#[test]
fn frame_mismatch_saves_three_images_and_prints_their_paths() {
    let project = create_blessed_project(&[("a", 2)]);
    project.set_tests(
        &format_frame_tests(&[("a", 2)]).replace("Colour = 2", "Colour = 2, 0x4021 = 0x18"),
    );
    let output = project.run("test").assert_exit_code(1);
    let output =
        output.assert_contains("pixels that differ: 2, in columns 59..=60 of rows 56..=56");
    let pixel = |role: &str| {
        let path = output
            .stdout
            .split(&format!("{role} image: "))
            .nth(1)
            .unwrap();
        pixels(&project, path.lines().next().unwrap()).unwrap()[56 * 352 + 59]
    };
    assert_eq!(["expected", "actual", "difference"].map(pixel), [7, 0, 4]);
    project
        .run("test --bless")
        .assert_exit_code(0)
        .assert_contains("changed `a`");
    project.run("test").assert_exit_code(0);
}

#[test]
fn a_masked_pixel_counts_as_zero() {
    let frame = "frames = 2, frame = 'a', crop = 'display', mask = [[8, 8, 8, 1]]";
    let mut expected = vec![7; 256 * 192];
    expected[8 * 256 + 8..][..8].fill(0);
    let step = |address| {
        format!(
            "{{ poke = {{ {address} = 0x18 }}, {frame}, sha256 = '{}' }}",
            Hash::of(&expected)
        )
    };
    Project::with_steps(&step(0x4021))
        .run("test")
        .assert_exit_code(0);
    let project = Project::with_steps(&step(0x4022));
    project
        .run("test --bless")
        .assert_exit_code(1)
        .assert_contains("differs from its golden");
    assert!(!project.path("goldens").exists());
}

#[test]
fn frame_mismatch_lists_changed_settings() {
    let project = create_blessed_project(&[("a", 2)]);
    let mut stored = index(&project);
    stored["frames"]["a"]["firmware"] = json!({ "basic": "ab".repeat(32) });
    project.write(INDEX, stored.to_string());
    project.set_tests(&format_frame_tests(&[("a", 2)]).replace(
        "frames = 2",
        "frames = 2, crop = 'display', mask = [[0, 0, 1, 1]]",
    ));
    (project.run("test").assert_exit_code(1))
        .assert_contains("made with the crop `full`, and this frame with the crop `display`")
        .assert_contains("made with no mask, and this frame with the mask [[0, 0, 1, 1]]")
        .assert_contains("real firmware (basic abababab), and this frame with the HLE firmware");
}

#[test]
fn bless_keeps_goldens_of_filtered_or_failing_tests() {
    let project = create_blessed_project(&[("one", 1), ("two", 2), ("three", 3)]);
    let before = index(&project)["frames"].clone();
    let changed = format_frame_tests(&[("one", 4), ("two", 5), ("three", 6)]);
    project.set_tests(&changed.replace("frame = 'two'", "frame = 'two', expect = '0'"));
    project
        .run("test --bless --filter one --filter two")
        .assert_exit_code(1);
    let after = index(&project)["frames"].clone();
    assert_eq!(
        ["one", "two", "three"].map(|name| before[name] == after[name]),
        [false, true, true]
    );
}

#[test]
fn stale_golden_is_reported_and_removed_only_by_unfiltered_bless() {
    let project = create_blessed_project(&[("kept", 1), ("old", 2)]);
    project.set_tests(&format_frame_tests(&[("kept", 1)]));
    project
        .run("test")
        .assert_exit_code(0)
        .assert_contains("stale golden `old`");
    project
        .run("test --bless --filter kept")
        .assert_exit_code(0)
        .assert_contains("stale golden `old`");
    project
        .run("test --bless")
        .assert_exit_code(0)
        .assert_contains("removed `old`");
    assert!(!project.path("goldens/old.png").exists());
    project
        .run("test")
        .assert_exit_code(0)
        .assert_not_contains("stale");
}

#[test]
fn witnesses_are_cleared_when_hash_changes() {
    let project = create_blessed_project(&[("same", 1), ("changed", 2)]);
    let mut stored = index(&project);
    for name in ["same", "changed"] {
        stored["frames"][name]["witnesses"] = json!(["Other 1.0"]);
    }
    project.write(INDEX, stored.to_string());
    project.set_tests(&format_frame_tests(&[("same", 1), ("changed", 3)]));
    project.run("test --bless").assert_exit_code(0);
    let frames = &index(&project)["frames"];
    assert_eq!(frames["same"]["witnesses"], json!(["Other 1.0"]));
    assert_eq!(frames["changed"]["witnesses"], Value::Null);
}

#[test]
fn bless_rejects_two_frames_with_one_name() {
    let project = Project::with_tests(
        &format_frame_tests(&[("a", 1), ("b", 2)]).replace("frame = 'b'", "frame = 'a'"),
    );
    project
        .run("test --bless")
        .assert_exit_code(2)
        .assert_contains("two different frames are named `a`");
}

#[test]
fn frame_names_cannot_escape_directory_or_collide() {
    let project = create_blessed_project(&[("../up", 1), ("up", 2), ("UP", 3), ("?", 4)]);
    assert_eq!(fs::read_dir(project.path("goldens")).unwrap().count(), 5);
    project.run("test").assert_exit_code(0);
}

#[test]
fn an_index_that_cannot_be_read_is_never_overwritten() {
    let project = create_blessed_project(&[("a", 1)]);
    for (text, message) in [
        ("{\"version\": 2}", "format version 2"),
        ("<<<<<<<", "is malformed"),
    ] {
        project.write(INDEX, text);
        project
            .run("test --bless")
            .assert_exit_code(2)
            .assert_contains(message);
        assert_eq!(project.read(INDEX), text);
    }
}

#[test]
fn killed_bless_loses_no_golden() {
    let names: Vec<_> = (0..24).map(|number| format!("f{number}")).collect();
    let frames = |colour| {
        names
            .iter()
            .map(|name| (name.as_str(), colour))
            .collect::<Vec<_>>()
    };
    let project = create_blessed_project(&frames(0));
    let modified = || {
        project
            .path("goldens")
            .metadata()
            .unwrap()
            .modified()
            .unwrap()
    };
    for round in 1..=20 {
        project.set_tests(&format_frame_tests(&frames(round % 8)));
        let before = modified();
        let mut child = project
            .command("test --bless")
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        // It is killed a little later in each round, counting from its first write.
        while modified() == before && child.try_wait().unwrap().is_none() {
            thread::sleep(time::Duration::from_micros(100));
        }
        thread::sleep(time::Duration::from_micros(150) * u32::from(round - 1));
        child.kill().unwrap();
        child.wait().unwrap();
        let stored = index(&project);
        for name in &names {
            let images =
                ["png", "png.new"].map(|end| pixels(&project, &format!("goldens/{name}.{end}")));
            let mut hashes = images
                .iter()
                .flatten()
                .map(|pixels| Hash::of(pixels).to_string());
            assert!(
                hashes.any(|hash| stored["frames"][name]["sha256"] == hash),
                "{name} in round {round}"
            );
        }
    }
}

#[test]
fn a_golden_named_after_a_windows_device_has_a_valid_file() {
    let steps = ["con", "AUX", "com1", "console"].map(|name| format!("{{ frame = '{name}' }}"));
    let project = Project::with_steps(&steps.join(", "));
    project.run("test --bless").assert_exit_code(0);
    for stem in ["+con", "+com1", "console"] {
        assert!(project.path(format!("goldens/{stem}.png")).is_file());
    }
    assert!(project.read("goldens/hashes.json").contains("\"+aux."));
    project.run("test").assert_exit_code(0);
}

#[cfg(unix)]
#[test]
fn a_stored_image_with_a_device_name_is_read_and_then_renamed() {
    let project = Project::with_steps("{ frame = 'con' }");
    project.run("test --bless").assert_exit_code(0);
    let [escaped, reserved] =
        ["goldens/+con.png", "goldens/con.png"].map(|name| project.path(name));
    let index = project.read("goldens/hashes.json");
    project.write("goldens/hashes.json", index.replace("+con", "con"));
    std::fs::rename(&escaped, &reserved).unwrap();
    project
        .run("test")
        .assert_exit_code(0)
        .assert_not_contains("warning");
    project.run("test --bless").assert_exit_code(0);
    assert!(escaped.is_file() && !reserved.exists());
    assert_eq!(project.read("goldens/hashes.json"), index);
}
