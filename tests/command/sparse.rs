//! LIBSVM and Matrix Market files give what the same numbers give in a table.

use std::io::Write;

use crate::Desk;
use crate::common::{Design, Problem};

const TABLE: &str = "x1,x2,x3,y\n1.5,0,0,3\n0,2,0,1\n0,0,-1,4.5\n2,0,3,2\n0,1,0,-1\n";
const LIBSVM: &str = "3 1:1.5\n1 2:2\n4.5 3:-1\n2 1:2 3:3\n-1 2:1\n";
const BANNER: &str = "%%MatrixMarket matrix coordinate real general\n";
const ENTRIES: &str = "5 3 6\n1 1 1.5\n2 2 2\n3 3 -1\n4 1 2\n4 3 3\n5 2 1\n";
const RESPONSE: &str = "3\n1\n4.5\n2\n-1\n";

fn desk() -> Desk {
    let desk = Desk::new();
    desk.write("table.csv", TABLE);
    desk.write("data.svm", LIBSVM);
    desk.write("x.mtx", [BANNER, ENTRIES].concat());
    desk.write("y.txt", RESPONSE);
    desk
}

/// The terms, and the predictions for the table halfway along.
#[track_caller]
fn result(desk: &Desk, arguments: &str) -> (serde_json::Value, String) {
    (
        desk.fitted(arguments)["terms"].take(),
        desk.run("predict path.json table.csv --fraction 0.5").0,
    )
}

#[test]
fn files_as_programs_write_them_give_the_table_s_result() {
    let desk = desk();
    let want = result(&desk, "table.csv --response y");
    assert_eq!(want.0.as_array().unwrap().last().unwrap(), "x3");
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(LIBSVM.as_bytes()).unwrap();
    for contents in [
        LIBSVM.into(),
        gzip.finish().unwrap(),
        format!("\u{feff}# \"made by hand\r\n{}", LIBSVM.replace('\n', " # a row\r\n\r\n")).into(),
        "+3 qid:1 1:1.5e0 2:0\r1 qid:1\t2:2 \r4.5 qid:2 3:-1\r2 qid:2 3:3 1:2\r-1 qid:2 2:1".into(),
    ] {
        desk.write("train", contents);
        assert_eq!(result(&desk, "train"), want);
    }
    desk.write("y.csv", ",y\n0,3\n1,1\n2,4.5\n3,2\n4,-1\n");
    desk.write("y.mtx", format!("%%MatrixMarket matrix array real general\n5 1\n{RESPONSE}"));
    let shuffled = "%\n\n5 3 7\n5 2 1\n4 3 1\n4 1 2\n3 3 -1\n2 2 2\n1 1 1.5\n4 3 2\n";
    let across = "3 5 6\n1 1 1.5\n2 2 2\n3 3 -1\n1 4 2\n3 4 3\n2 5 1\n";
    let array = "5 3\n".to_owned() + &"1.5 0 0 2 0 0 2 0 0 1 0 0 -1 3 0".replace(' ', "\n");
    for (contents, options) in [
        ([BANNER, ENTRIES].concat(), "y.txt"),
        ([BANNER, shuffled].concat(), "y.csv"),
        ([BANNER, across].concat(), "table.csv --response y --transpose"),
        (BANNER.replace("coordinate", "array") + &array, "y.mtx"),
    ] {
        desk.write("x.mtx", contents);
        assert_eq!(result(&desk, &format!("x.mtx --response-file {options}")), want);
    }
}

#[test]
fn a_file_of_many_chunks_gives_the_table_s_result() {
    let (desk, mut problem) = (desk(), Problem::draw(Design::Chain, 4000, 60, 1));
    problem.x.apply(|value| *value *= f64::from(*value > 0.0));
    desk.write_problem("table.csv", &problem);
    let line = |i: usize| {
        let entries = (0..60).filter(|&j| problem.x[(i, j)] > 0.0);
        let entries = entries.map(|j| format!(" {}:{}", j + 1, problem.x[(i, j)]));
        format!("{}{}\n", problem.y[i], String::from_iter(entries))
    };
    let text = String::from_iter((0..4000).map(line));
    desk.write("data.svm", &text);
    assert_eq!(result(&desk, "data.svm"), result(&desk, "table.csv -r y"));
    desk.write("data.svm", text + "1 2:x");
    desk.refuses("fit data.svm", 1, &["line 4001"]);
}

#[test]
fn a_triangle_stands_for_its_whole_matrix() {
    let desk = desk();
    desk.write("y.txt", "1\n5\n2\n");
    for (kind, body, table) in [
        ("coordinate pattern symmetric", "3 3 3\n1 1\n2 1\n3 2\n", "1,1,0\n1,0,1\n0,1,0\n"),
        ("array integer symmetric", "3 3\n1\n2\n3\n4\n5\n7\n", "1,2,3\n2,4,5\n3,5,7\n"),
        ("array real skew-symmetric", "3 3\n2\n3\n7\n", "0,-2,-3\n2,0,-7\n3,7,0\n"),
    ] {
        desk.write("x.mtx", format!("%%MatrixMarket matrix {kind}\n{body}"));
        let rows = table.lines().zip([1, 5, 2]).map(|(row, y)| format!("{row},{y}\n"));
        desk.write("table.csv", format!("x1,x2,x3,y\n{}", String::from_iter(rows)));
        assert_eq!(result(&desk, "x.mtx --response-file y.txt"), result(&desk, "table.csv -r y"));
    }
}

#[test]
fn columns_take_their_roles_and_gaps_drop_their_rows() {
    let desk = desk();
    desk.write("roles.csv", "w,y\n1,3\n2,1\n1,NA\n3,2\n1,-1\n");
    desk.write("all.csv", "x1,x2,x3,w,y\n1.5,0,0,1,3\n0,2,0,2,1\n2,0,3,3,2\n0,1,0,1,-1\n");
    let options = "--response y --weights w --ignore x2 --drop-missing";
    let want = result(&desk, &format!("all.csv {options}"));
    assert_eq!(result(&desk, &format!("x.mtx --response-file roles.csv {options}")), want);
    desk.write("gaps.svm", "3 1:1.5 4:1\n1 2:nan 4:2\n4.5 3:inf 4:1\n2 1:2 3:3 4:3\n-1 2:1 4:1\n");
    assert_eq!(result(&desk, "gaps.svm --weights x4 --ignore x2 --drop-missing"), want);
    desk.refuses("fit gaps.svm --ignore x2", 1, &["row 3", "--drop-missing"]);
    desk.refuses("fit gaps.svm", 1, &["line 2", "--drop-missing"]);

    desk.write(
        "queries.svm",
        "3 qid:1 1:1.5\n1 qid:7 2:2\n4.5 qid:1 3:-1\n2 qid:7 1:2 3:3\n-1 qid:7 2:1\n",
    );
    desk.write(
        "folds.csv",
        "x1,x2,x3,f,y\n1.5,0,0,a,3\n0,2,0,b,1\n0,0,-1,a,4.5\n2,0,3,b,2\n0,1,0,b,-1\n",
    );
    let want = desk.run("cv folds.csv -r y --fold-column f").0;
    assert_eq!(desk.run("cv queries.svm --fold-column qid").0, want);
    assert_eq!(desk.run("cv x.mtx --response-file folds.csv -r y --fold-column f").0, want);
}

#[test]
fn predictions_and_scores_find_columns_by_name() {
    let desk = desk();
    desk.run("fit data.svm --output path.json");
    let run = |arguments: &str| desk.run(&format!("{arguments} --fraction 1")).0;
    desk.write("new.svm", LIBSVM.replace("2:2", "2:2 4000000000:1"));
    for data in ["new.svm", "x.mtx"] {
        assert_eq!(run(&format!("predict path.json {data}")), run("predict path.json table.csv"));
    }
    for data in ["new.svm", "x.mtx --response-file y.txt"] {
        assert_eq!(run(&format!("score path.json {data}")), run("score path.json table.csv"));
    }

    desk.write("features.tsv", "CD4\tGene\nCD8\tGene\nIL2\tGene\n");
    desk.write("named.csv", TABLE.replace("x1,x2,x3", "CD4,CD8,IL2"));
    desk.run("fit x.mtx --response-file y.txt --column-names features.tsv --output named.json");
    let want = run("predict path.json table.csv");
    assert_eq!(run("predict named.json named.csv"), want);
    assert_eq!(run("predict named.json x.mtx --column-names features.tsv"), want);
    desk.refuses("predict named.json x.mtx --fraction 1", 1, &["CD4", "--column-names"]);
    desk.run("fit x.mtx --response-file y.txt --output path.json");
    desk.refuses(
        "predict path.json x.mtx --transpose --fraction 1",
        1,
        &["5 columns", "--transpose"],
    );
}

#[test]
fn flaws_are_named_with_their_lines() {
    let desk = desk();
    for (line, words) in [
        ("1 2:1 2:3", "index 2 comes twice"),
        ("1 2:one", "\"one\" is not a number"),
        ("1 2", "index:value"),
        ("1 -2:1", "no index"),
        ("2:1", "start with its response"),
        ("1,2 2:1", "one response"),
    ] {
        desk.write("bad.svm", format!("{LIBSVM}\r\n{line}\n"));
        desk.refuses("fit bad.svm", 1, &["bad.svm, line 7", words]);
    }
    desk.write("bad.svm", format!("{LIBSVM}1 4000000000:1\n"));
    desk.refuses("fit bad.svm", 1, &["4000000000 columns", "--memory-limit"]);
    for (contents, words) in [
        (ENTRIES.replace("5 2 1\n", ""), "cut short"),
        (ENTRIES.replace("5 2 1", "0 2 1"), "line 8: row 0, column 2 is outside"),
        (ENTRIES.replace("5 2 1", "5 2"), "line 8: each line holds"),
        (ENTRIES.replace("5 3 6", "5 3"), "line 2: this line should count"),
    ] {
        desk.write("bad.mtx", BANNER.to_owned() + &contents);
        desk.refuses("fit bad.mtx --response-file y.txt", 1, &[words]);
    }
    desk.refuses("fit x.mtx --response-file y.txt --transpose", 1, &["5 rows", "--transpose"]);
    desk.refuses("fit x.mtx", 2, &["--response-file"]);
    desk.refuses("fit table.csv", 2, &["--response"]);
    desk.refuses("fit data.svm --impute", 2, &["--impute", "sparse file"]);
}
