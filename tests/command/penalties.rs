//! The penalties on a grid, and the file of groups.

use crate::Desk;

const FIT: &str = "diabetes.csv -r y --group-lasso --term-groups groups.csv";

#[test]
fn a_file_of_groups_is_read_as_people_save_it() {
    let desk = Desk::new();
    desk.write("groups.csv", "term,group\nbmi,1\nmap,1\nhdl,1.0\nltg,1.0\n");
    let want = desk.fitted(FIT);
    let used = |term: usize| {
        want["solutions"]
            .as_array()
            .unwrap()
            .iter()
            .position(|own| own["coefficients"][term] != 0.0)
    };
    assert!(used(2) == used(3) && used(6) == used(8) && used(2) != used(6));
    for text in [
        "bmi,a\nmap,a\nhdl,b\nltg,b\n",
        "\u{feff}Group;Term\r\na;bmi\r\na;map\r\nb;hdl\r\nb;ltg\r\n;\r\n",
        "gene\tpathway\nBMI\tx\nmap\tx\nhdl\ty\nltg\ty",
        "\"\",\"term\",\"group\"\n\"1\",\"bmi\",7\n\"2\",\"map\",7\n\"3\",\"hdl\",8\n\"4\",\"ltg\",8\n",
        ",name,set\n0,bmi,7\n1,map,7\n2,hdl,8\n3,ltg,8\n",
    ] {
        desk.write("groups.csv", text);
        assert_eq!(desk.fitted(FIT), want, "{text:?}");
    }
    for (text, words) in [
        ("term,group\nbmi,a\nmpa,a\n", ["line 3", "did you mean \"map\""]),
        ("bim,a\nmap,a\n", ["line 1", "unknown term"]),
        ("term,group\nbmi,a\nbmi,b\n", ["line 3", "twice"]),
        ("term,group\nbmi,NA\n", ["line 2", "no group"]),
        ("term\nbmi\n", ["groups.csv", "two columns"]),
    ] {
        desk.write("groups.csv", text);
        desk.refuses(&format!("fit {FIT}"), 1, &words);
    }
    desk.refuses(&format!("fit {FIT} --output groups.csv"), 1, &["groups.csv"]);
}

#[test]
fn an_option_that_does_not_apply_is_named() {
    let desk = Desk::new();
    for (command, option) in [
        ("fit --scad 3.7 --positive", "--positive"),
        ("fit --mcp 3 --method lar", "--method"),
        ("fit --lq 0.5 --glmnet 1,1", "--glmnet"),
        ("fit --sup-norm --max-fraction 0.5", "--max-fraction"),
        ("fit --sup-norm --orthonormal-groups", "--orthonormal-groups"),
        ("fit --scad 3.7 --mcp 3", "--mcp"),
        ("fit --penalties 1,2", "--penalties"),
        ("cv --group-lasso --by fraction", "--by"),
        ("cv --group-lasso --grid 10", "--grid"),
    ] {
        desk.refuses(&format!("{command} diabetes.csv -r y"), 2, &[option]);
    }
}
