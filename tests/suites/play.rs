//! `beamcheck play` in headless Chromium, which is driven through the DevTools protocol on a pipe.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{ChildStdout, Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use beamcheck::{Crop, Program};
use libtest_mimic::{Failed, Trial};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::play_server::{ChildGuard, PlayServer};
use crate::toolchains;

pub fn trials() -> Vec<Trial> {
    vec![
        toolchains::trial("chromium", "the_page_plays_sound", play_sound),
        toolchains::trial(
            "chromium",
            "a_recording_replays_to_the_same_frame",
            record_and_replay,
        ),
    ]
}

struct Browser {
    process: ChildGuard,
    output: BufReader<ChildStdout>,
    session_id: Value,
    message_count: u64,
    /// Declared last, so that it is removed after the process has ended.
    _profile: TempDir,
}

impl Browser {
    fn open(url: &str) -> Result<Self, Failed> {
        let profile = TempDir::new()?;
        let mut command = Command::new("sh");
        // Chromium reads the protocol from descriptor 3, and writes it to descriptor 4.
        command.args(["-c", "exec chromium \"$@\" 3<&0 4>&1 >/dev/null 2>&1", "sh"]);
        command.args([
            "--headless",
            "--remote-debugging-pipe",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--window-size=1400,900",
        ]);
        command.arg(format!("--user-data-dir={}", profile.path().display()));
        // Chromium's sandbox does not start as root.
        command.args((profile.path().metadata()?.uid() == 0).then_some("--no-sandbox"));
        let mut process = ChildGuard(
            command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()?,
        );
        let mut browser = Self {
            output: BufReader::new(process.0.stdout.take().ok_or("no pipe")?),
            process,
            session_id: Value::Null,
            message_count: 0,
            _profile: profile,
        };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }))?;
        let parameters = json!({ "targetId": target["targetId"], "flatten": true });
        browser.session_id = browser.call("Target.attachToTarget", parameters)?["sessionId"].take();
        browser.call("Page.navigate", json!({ "url": url }))?;
        Ok(browser)
    }

    fn call(&mut self, method: &str, parameters: Value) -> Result<Value, Failed> {
        self.message_count += 1;
        let mut message =
            json!({ "id": self.message_count, "method": method, "params": parameters });
        if !self.session_id.is_null() {
            message["sessionId"] = self.session_id.clone();
        }
        write!(
            self.process.0.stdin.as_ref().ok_or("no pipe")?,
            "{message}\0"
        )?;
        loop {
            let mut bytes = Vec::new();
            self.output.read_until(0, &mut bytes)?;
            bytes.pop().ok_or("Chromium has ended")?;
            let mut reply: Value = serde_json::from_slice(&bytes)?;
            if reply["id"] == self.message_count {
                return match reply
                    .get("error")
                    .or(reply["result"].get("exceptionDetails"))
                {
                    Some(error) => Err(format!("{method}: {error}").into()),
                    None => Ok(reply["result"].take()),
                };
            }
        }
    }

    fn evaluate(&mut self, expression: &str) -> Result<Value, Failed> {
        let parameters =
            json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        Ok(self.call("Runtime.evaluate", parameters)?["result"]["value"].take())
    }

    /// Waits until the text of the element `id` matches `pattern`, and returns the first group.
    fn wait_for_text(&mut self, id: &str, pattern: &str) -> Result<String, Failed> {
        let text = self.evaluate(&format!(
            "(async () => {{
                for (let attempt = 0; attempt < 6000; attempt++) {{
                    const match = document.getElementById('{id}')?.textContent.match(/{pattern}/);
                    if (match) return match[1] ?? '';
                    await new Promise((resolve) => setTimeout(resolve, 20));
                }}
                throw new Error(document.body.innerText);
            }})()"
        ))?;
        Ok(text.as_str().unwrap_or_default().into())
    }

    fn send_key(&mut self, event: &str, code: &str) -> Result<(), Failed> {
        (self.call(
            "Input.dispatchKeyEvent",
            json!({ "type": event, "code": code }),
        ))
        .map(drop)
    }

    fn click(&mut self, id: &str) -> Result<(), Failed> {
        (self.evaluate(&format!("document.getElementById('{id}').click()"))).map(drop)
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.session_id = Value::Null;
        _ = self.call("Browser.close", json!({}));
        _ = self.process.0.wait();
    }
}

fn record_and_replay() -> Result<(), Failed> {
    let directory = TempDir::with_prefix("my game ")?;
    for name in ["catch.asm", "screen.asm"] {
        fs::copy(
            format!("examples/catch/{name}"),
            directory.path().join(name),
        )?;
    }
    let server = PlayServer::start(directory.path(), &["catch.asm", "-m", "spectrum48"]);
    let mut browser = Browser::open(&server.url)?;

    // The game runs by itself. Then it is rewound to its start, so that the rest is exact.
    browser.wait_for_text("status", r", \d\d+ recorded")?;
    browser.click("pause")?;
    (0..200).try_for_each(|_| browser.click("rewind"))?;
    browser.wait_for_text("status", ", 0 recorded")?;
    let inputs = [("Enter", 5), ("KeyP", 6), ("KeyO", 2)];
    for (code, frame_count) in inputs {
        browser.send_key("keyDown", code)?;
        (0..frame_count).try_for_each(|_| browser.send_key("keyDown", "PageDown"))?;
        browser.send_key("keyUp", code)?;
    }
    browser.click("back")?;
    browser.click("golden")?;
    browser.click("save")?;
    let name = browser.wait_for_text("message", "Saved (.*)")?;
    let canvas = browser.evaluate(
        "{ const canvas = document.getElementById('screen');
           btoa(canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height).data
               .reduce((text, byte) => text + String.fromCharCode(byte), '')) }",
    )?;
    if let Some(path) = std::env::var_os("BEAMCHECK_PLAY_SCREENSHOT") {
        let screenshot = browser.call("Page.captureScreenshot", json!({}))?;
        fs::write(
            path,
            BASE64_STANDARD.decode(screenshot["data"].as_str().unwrap_or_default())?,
        )?;
    }

    let mut session = Program::open("spectrum48", "examples/catch/catch.asm")?.start();
    for (keys, count) in [(&[][..], 1), (&["Enter"], 5), (&["P"], 6), (&["O"], 1)] {
        session.hold(keys, |session| session.frames(count))?;
    }
    session.expect("BatX == 19")?;
    let frame = session.capture_framebuffer(Crop::Full)?;
    let colours = frame
        .pixels()
        .iter()
        .map(|&index| frame.palette()[usize::from(index)]);
    let expected = Vec::from_iter(colours.flat_map(|[red, green, blue]| [red, green, blue, 255]));
    assert!(
        canvas == BASE64_STANDARD.encode(expected),
        "the canvas shows another image"
    );
    let text = fs::read_to_string(directory.path().join(&name))?;
    let steps = format!(
        "{{ hold = [\"P\"], frames = 6 }},\n  {{ hold = [\"O\"], frame = \"frame-13\", sha256 = \"{}\" }},\n]",
        frame.sha256()
    );
    assert!(text.contains(&steps), "{text}");
    let mut test = Command::new(env!("CARGO_BIN_EXE_beamcheck"));
    let output = test
        .args(["test", &name])
        .current_dir(&directory)
        .output()?;
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stdout)
    );
    Ok(())
}

/// The program inverts the speaker every 3,500 cycles, which is 500 Hz.
fn play_sound() -> Result<(), Failed> {
    let directory = TempDir::new()?;
    let source = " org $8000\n di\nLoop: xor $10\n out ($FE),a\n ld b,0\n djnz $\n ld b,10\n djnz $\n nop\n nop\n jr Loop";
    fs::write(directory.path().join("tone.asm"), source)?;
    let server = PlayServer::start(directory.path(), &["tone.asm", "-m", "spectrum48"]);
    let mut browser = Browser::open(&server.url)?;
    browser.wait_for_text("status", "recorded")?;
    let parameters = json!({ "userGesture": true, "expression": "
        const samples = [], start = AudioBufferSourceNode.prototype.start;
        AudioBufferSourceNode.prototype.start = function (time) {
            start.call(this, time);
            samples.push(...this.buffer.getChannelData(0));
            const crossings = samples.filter((value, index) => value > 0 && samples[index - 1] <= 0).length;
            if (samples.length > 20000) message.textContent = `${crossings * 44100 / samples.length} Hz`;
        };
        document.body.click()" });
    browser.call("Runtime.evaluate", parameters)?;
    let frequency: f64 = browser.wait_for_text("message", "(.*) Hz")?.parse()?;
    assert!((frequency - 500.0).abs() < 25.0, "{frequency} Hz");
    Ok(())
}
