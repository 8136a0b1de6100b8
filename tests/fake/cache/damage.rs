//! Entries that must never reach the driver. `Scratch::hits` counts the binaries that it gets.

use std::fs;

use super::{Scratch, context_of, hits};
use fake_driver::Script;

#[test]
fn damaged_entry_is_replaced_by_a_build_from_source() {
    let scratch = Scratch::new();
    scratch.hits();
    let entry = scratch.only_entry();
    let sound = fs::read(&entry).unwrap();
    let truncated = [0, 1, sound.len() / 2, sound.len() - 1].map(|end| sound[..end].to_vec());
    let flipped = (0..sound.len()).step_by(7).map(|index| {
        let mut bytes = sound.clone();
        bytes[index] ^= 0x10;
        bytes
    });
    for bytes in flipped.chain(truncated).chain([sound.repeat(2)]) {
        fs::write(&entry, bytes).unwrap();
        assert!(!scratch.hits());
        assert_eq!(fs::read(&entry).unwrap(), sound);
    }
}

#[test]
fn entry_under_another_programs_name_is_passed_over() {
    let (scratch, other) = (Scratch::new(), Scratch::new());
    let (_fake, context) = context_of(Script::default());
    scratch.hits();
    hits(other.builder(&context).define("OTHER", 1));
    fs::copy(other.only_entry(), scratch.only_entry()).unwrap();
    assert!(!scratch.hits());
}

#[cfg(unix)]
mod rights {
    use std::os::unix::fs::{PermissionsExt, symlink};
    use std::path::Path;
    use std::process::Command;

    use super::*;

    fn mode(path: &Path) -> u32 {
        fs::metadata(path).unwrap().permissions().mode() & 0o777
    }

    fn set_mode(path: &Path, mode: u32) {
        fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
    }

    #[test]
    fn entries_are_private_and_used_only_while_they_are() {
        let scratch = Scratch::new();
        scratch.hits();
        let entry = scratch.only_entry();
        assert_eq!((mode(&scratch.folder), mode(&entry)), (0o700, 0o600));
        for open in [0o620, 0o602, 0o644] {
            set_mode(&entry, open);
            assert!(!scratch.hits());
            assert_eq!(mode(&entry), 0o600);
        }
    }

    #[test]
    fn folder_that_others_may_write_to_is_not_used() {
        let scratch = Scratch::new();
        scratch.hits();
        for (mode, is_used) in [
            (0o770, false),
            (0o1777, false),
            (0o755, true),
            (0o500, true),
        ] {
            set_mode(&scratch.folder, mode);
            assert_eq!(scratch.hits(), is_used, "{mode:o}");
        }
        set_mode(&scratch.folder, 0o700);
    }

    #[test]
    fn read_only_folder_does_not_fail_a_first_build() -> test_harness::Outcome {
        test_harness::in_fresh_process(|| {
            const NOBODY: libc::uid_t = 65534;
            set_mode(&std::env::temp_dir(), 0o1777); // the child's own
            // SAFETY: this changes only the child's user. Root could write to any folder, and for
            // other users the call fails.
            unsafe { libc::seteuid(NOBODY) };
            let scratch = Scratch::new();
            fs::create_dir_all(&scratch.folder)?;
            set_mode(&scratch.folder, 0o500);
            assert!(!scratch.hits() && !scratch.hits());
            set_mode(&scratch.folder, 0o700);
            assert!(!scratch.hits() && scratch.hits());
            Ok(())
        })
    }

    #[test]
    fn link_pipe_or_folder_in_an_entrys_place_is_passed_over() {
        let scratch = Scratch::new();
        scratch.hits();
        let (entry, moved) = (scratch.only_entry(), scratch.root.path().join("moved"));
        fs::rename(&entry, &moved).unwrap();
        symlink(&moved, &entry).unwrap();
        assert!(!scratch.hits());

        fs::remove_file(&entry).unwrap();
        let made = Command::new("mkfifo").arg("-m600").arg(&entry).status();
        assert!(made.unwrap().success());
        assert!(!scratch.hits());

        fs::remove_file(&entry).unwrap();
        fs::create_dir(&entry).unwrap();
        assert!(!scratch.hits());
        assert_eq!(scratch.only_entry(), entry, "no draft is left");
    }
}
