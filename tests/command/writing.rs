//! Output loses nothing, and names stay text.

use std::process::Stdio;

#[cfg(unix)]
use crate::common::{Design, Problem};
use crate::{CLEAN, Desk};

#[test]
fn names_become_neither_formulas_nor_escapes() {
    let desk = Desk::new();
    desk.write(
        "names.csv",
        "id,=1+1,\u{1b}[2Ja\u{9b}\u{202e},same\u{7},y\n@cmd,1,5,0,2\n-x,2,3,0,1\n+y,4,4,0,7\n",
    );
    let mut all = vec![desk.run("fit names.csv -r y -o path.json"), desk.run("cv names.csv -r y")];
    for (command, format) in
        ["knots path.json", "coef path.json", "predict path.json names.csv --step 1"]
            .into_iter()
            .flat_map(|c| ["table", "csv", "json"].map(|f| (c, f)))
    {
        let (out, err) = desk.run(&format!("{command} --format {format}"));
        let mut cells = out.split([',', '\n']).filter(|cell| cell.parse::<f64>().is_err());
        assert!(
            format != "csv"
                || !cells
                    .any(|cell| cell.trim_start_matches('"').starts_with(['=', '+', '-', '@'])),
            "{out}"
        );
        all.push((out, err));
    }
    all.push((String::new(), String::from_utf8(desk.call("fit names.csv -r q").stderr).unwrap()));
    assert!(all.iter().all(|(out, err)| {
        ![out, err].iter().any(|text| text.contains(['\u{1b}', '\u{9b}', '\u{7}', '\u{202e}']))
    }));
    assert_eq!(desk.json("coef path.json")["terms"][1], "\u{1b}[2Ja\u{9b}\u{202e}");
}

#[test]
fn a_bad_output_is_refused_before_the_data_is_read() {
    let desk = Desk::new();
    std::fs::hard_link(desk.file("clean.csv"), desk.file("link.csv")).unwrap();
    for (output, words) in [
        ("./clean.csv", "input file"),
        ("link.csv", "input file"),
        ("absent/path.json", "does not exist"),
        (".", "folder"),
    ] {
        desk.refuses(&format!("fit clean.csv -r misspelt --output {output}"), 1, &[words]);
        desk.refuses(&format!("cv clean.csv -r misspelt --plot {output}"), 1, &[words]);
    }
    desk.refuses("fit clean.csv -r score --output a --plot ./a", 2, &["two outputs"]);
    desk.refuses("fit clean.csv -r score --plot path.png", 2, &["SVG"]);
    desk.refuses("plot clean.csv --output clean.csv", 1, &["input file"]);
    desk.refuses("demo --data clean.csv", 1, &["clean.csv", "another name"]);
    assert_eq!(desk.read("clean.csv"), CLEAN);
}

#[test]
fn a_closed_pipe_ends_quietly_with_the_files_written() {
    let desk = Desk::new();
    for arguments in [
        "fit diabetes.csv -r y -o path.json -q",
        "coef path.json --format json",
        "knots path.json --format csv",
        "completions bash",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            desk.command(arguments).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{arguments}");
    }
}

/// A limit on file size fails a write as a full disk does, or, unless trapped, kills the writer.
#[cfg(unix)]
#[test]
fn a_full_disk_or_a_kill_leaves_the_old_file_whole() {
    let desk = Desk::new();
    desk.write("path.json", "old");
    for (trap, status) in [("trap '' XFSZ;", Some(1)), ("", None)] {
        let script = format!(
            "{trap} ulimit -c 0; ulimit -f 1; exec \"$0\" fit diabetes.csv -r y -o path.json"
        );
        let output = std::process::Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_larsen")])
            .current_dir(desk.file(""))
            .output();
        assert_eq!((output.unwrap().status.code(), desk.read("path.json")), (status, "old".into()));
    }
}

#[test]
fn any_one_output_can_be_standard_output_which_then_holds_nothing_else() {
    let desk = Desk::new();
    desk.write("piped.json", desk.run("fit clean.csv -r score -o - --plot path.svg").0);
    assert_eq!(desk.run("plot piped.json -o -").0, desk.read("path.svg"));
    assert_eq!(desk.run("fit clean.csv -r score --plot -").0, desk.read("path.svg"));
    assert!(
        serde_json::from_str::<larsen::Tuned>(&desk.run("cv clean.csv -r score -o -").0).is_ok()
    );
    assert_eq!(desk.run("demo --data -").0, desk.read("diabetes.csv"));
    desk.refuses("cv clean.csv -r score -o - --plot -", 2, &["only one"]);
}

#[cfg(unix)]
#[test]
fn an_output_that_names_an_open_file_is_added_to_it() {
    let desk = Desk::new();
    assert_eq!(desk.run("demo --data /dev/stdout").0, desk.read("diabetes.csv"));
    let figure = desk.run("fit clean.csv -r score --plot -").0;
    for name in ["/dev/stdout", "log", "/dev/stderr"] {
        desk.write("log", "earlier\n");
        let log = std::fs::File::options().append(true).open(desk.file("log")).unwrap();
        let mut command = desk.command(&format!("fit clean.csv -r score -q --plot {name}"));
        if name == "/dev/stderr" {
            command.stderr(log)
        } else {
            command.stdout(log)
        };
        assert!(command.output().unwrap().status.success());
        assert_eq!(desk.read("log"), format!("earlier\n{figure}"), "{name}");
    }
}

#[cfg(unix)]
#[test]
fn a_dangling_link_is_written_through() {
    let desk = Desk::new();
    std::os::unix::fs::symlink("target.json", desk.file("link.json")).unwrap();
    desk.run("fit clean.csv -r score -o link.json");
    assert!(desk.file("link.json").is_symlink());
    desk.run("knots target.json");
}

#[cfg(unix)]
#[test]
fn an_interrupted_save_leaves_no_draft() {
    let desk = Desk::new();
    desk.write_problem("wide.csv", &Problem::draw(Design::Chain, 40, 5000, 1));
    let has_draft = || {
        let mut files = desk.0.path().read_dir().unwrap();
        files.any(|file| file.unwrap().file_name().to_string_lossy().starts_with(".larsen-"))
    };
    let mut command = desk.command("fit wide.csv -r y --lambda2 1 -q -o path.json");
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    while !has_draft() && child.try_wait().unwrap().is_none() {}
    let script = format!("kill -INT {}", child.id());
    std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
    child.wait().unwrap();
    assert!(!has_draft());
    desk.run("knots path.json");
}
