//! `verify` embeds golden/, and the compiler alone would not notice a new file there.

fn main() {
    println!("cargo::rerun-if-changed=golden");
}
