//! Each option reaches the library, and each result has its fields.

use larsen::{
    At, Axis, Convention, CrossValidation, ElasticNet, Estimate, FirstFit, Folds, Grid, Method,
    Rule, Scale,
};
use serde_json::json;

use crate::Desk;
use crate::common::{Design, Problem};

#[test]
fn fit_options_give_the_library_s_path() {
    let (lasso, net) = (|| ElasticNet::new(0.0), || ElasticNet::new(0.5));
    let cases = [
        ("", lasso()),
        ("--lambda2 0.5 --no-intercept --naive", net().intercept(false).estimate(Estimate::Naive)),
        (
            "--lambda2 0.5 --no-normalize --corrected --max-steps 3",
            net().normalize(false).estimate(Estimate::Corrected).max_steps(3),
        ),
        ("--max-variables 4 --positive", lasso().max_variables(4).positive(true)),
        ("--min-penalty 200 --method lar", lasso().min_penalty(200.0).method(Method::Lar)),
        (
            "--penalty-factors AGE=0,bmi=inf,map=2",
            lasso()
                .penalty_factor("age", 0.0)
                .penalty_factor("bmi", f64::INFINITY)
                .penalty_factor("map", 2.0),
        ),
        (
            "--adaptive 2 --first-fit 1,0.9",
            lasso()
                .adaptive(2.0)
                .first_fit(FirstFit::ElasticNet { lambda2: 1.0, at: At::Fraction(0.9) }),
        ),
        ("--garrote --noise-variance 9", lasso().garrote().noise_variance(9.0)),
        (
            "--glmnet 0.5,2",
            ElasticNet::from_convention(Convention::Glmnet { alpha: 0.5, lambda: 2.0 }),
        ),
        (
            "--sklearn 2,0.5",
            ElasticNet::from_convention(Convention::Sklearn { alpha: 2.0, l1_ratio: 0.5 }),
        ),
        (
            "--sklearn-scaled 2,0.5",
            ElasticNet::from_convention(Convention::SklearnScaled { alpha: 2.0, l1_ratio: 0.5 }),
        ),
    ];
    let desk = Desk::new();
    for (options, net) in cases {
        desk.run(&format!(
            "fit diabetes.csv --response y --output path.json --plot path.svg {options}"
        ));
        let (saved, expected) = (
            larsen::Path::load(desk.file("path.json")).unwrap(),
            net.fit(&larsen::diabetes()).unwrap(),
        );
        assert!(
            saved.models().eq(expected.models())
                && saved.knots().eq(expected.knots())
                && saved.choice() == expected.choice(),
            "{options}"
        );
    }
}

#[test]
fn cv_options_give_the_library_s_choices() {
    let (desk, data, cv) = (Desk::new(), larsen::diabetes(), || CrossValidation::new([0.0, 1.0]));
    let rows = desk.read("diabetes.csv");
    let extended = rows.lines().enumerate().map(|(i, line)| {
        if i == 0 { format!("{line},id,w\n") } else { format!("{line},g{:02},{}\n", i % 12, i % 3) }
    });
    desk.write("more.csv", extended.collect::<String>());
    let (ids, weights) =
        (|| (1..443).map(|i| i % 12), (1..443).map(|i| f64::from(i % 3)).collect::<Vec<_>>());
    let cases = [
        (
            "--ignore id --folds 4 --seed 9 --one-se",
            cv().folds(Folds::random(4, 9)).rule(Rule::OneStandardError),
        ),
        ("--fold-column id --grid 30", cv().folds(Folds::from_ids(ids())).grid(Grid::Points(30))),
        (
            "--group-column id --folds 3 --by norm",
            cv().folds(Folds::grouped(ids(), 3, 1)).by(Axis::Norm),
        ),
        (
            "--ignore id --leave-one-out --grid-values 0.3,0.6",
            cv().folds(Folds::leave_one_out()).grid(Grid::Values(vec![0.3, 0.6])),
        ),
        (
            "--ignore id --forward-chaining --by penalty",
            cv().folds(Folds::forward_chaining(None)).by(Axis::Penalty),
        ),
    ];
    for (options, cv) in cases {
        let found = desk.json(&format!(
            "cv more.csv -r y --weights w --lambda2 0,1 -o tuned.json --plot cv.svg {options}"
        ));
        let expected = cv.run(&data.clone().with_weights(&weights).unwrap()).unwrap();
        assert_eq!(
            (&found["best"], &found["one_se"], &found["curves"]),
            (&json!(expected.best()), &json!(expected.one_se()), &json!(expected.curves()))
        );
        assert_eq!(
            desk.json("coef tuned.json")["solutions"][0]["coefficients"],
            json!(expected.model().coefficients().as_slice())
        );
        desk.run("plot tuned.json -o again.svg");
        assert_eq!(desk.read("again.svg"), desk.read("cv.svg"));
    }
    let summary = desk.run("cv diabetes.csv -r y --lambda2 0,0.01").0;
    assert!(
        ["Minimum:", "One SE:", "largest tried", "bmi"].iter().all(|words| summary.contains(words)),
        "{summary}"
    );
}

#[test]
fn counts_set_n_and_weights_do_not() {
    let desk = Desk::new();
    desk.write("counted.csv", "a,w,y\n1,2,2\n2,3,1\n4,5,7\n3,0,9\n");
    for (option, n) in [("--weights", 3.0), ("--counts", 10.0)] {
        desk.run(&format!("fit counted.csv -r y {option} w -o path.json"));
        assert_eq!(larsen::Path::load(desk.file("path.json")).unwrap().count(), n);
    }
}

#[test]
fn no_criterion_is_offered_where_least_squares_fits_exactly() {
    let desk = Desk::new();
    desk.write("wide.csv", "a,b,c,d,y\n1,2,2,0,1\n2,3,1,5,4\n4,5,7,1,2\n3,0,9,2,8\n");
    let (out, _) = desk.run("fit wide.csv -r y -o path.json");
    assert!(out.contains("`larsen cv`") && !out.contains("Least gcv"), "{out}");
    desk.refuses("coef path.json --criterion gcv", 2, &["larsen cv", "--noise-variance"]);
}

#[test]
fn a_fit_names_dependent_columns_and_gives_its_measured_error() {
    let desk = Desk::new();
    desk.write("twice.csv", "a,b,double,y\n1,2,2,1\n2,3,4,4\n4,5,8,2\n3,0,6,8\n7,1,14,3\n");
    assert!(
        desk.run("fit twice.csv -r y")
            .1
            .contains("dependent on other columns, and so with coefficient 0: \"double\"")
    );
    let summary = desk.json("fit twice.csv -r y");
    assert_eq!(summary["dependent_columns"], json!(["double"]));
    assert!(summary["measured_error"].as_f64().unwrap() < 1e-14);
}

#[test]
fn a_choice_on_wide_data_keeps_its_path_only_on_request() {
    let desk = Desk::new();
    desk.write_problem("wide.csv", &Problem::draw(Design::Chain, 20, 60, 1));
    desk.run("cv wide.csv -r y -o choice.json --path-plot path.svg");
    desk.run("cv wide.csv -r y -o whole.json --keep-path");
    for command in ["coef {}", "predict {} wide.csv", "plot {} -o -"] {
        let [choice, whole] =
            ["choice.json", "whole.json"].map(|file| desk.run(&command.replace("{}", file)).0);
        assert_eq!(choice, whole);
    }
    assert_eq!(desk.run("plot whole.json --path -o -").0, desk.read("path.svg"));
    for command in [
        "coef choice.json --fraction 0.9",
        "coef choice.json --all-knots",
        "knots choice.json",
        "plot choice.json --path -o a.svg",
    ] {
        desk.refuses(command, 2, &["--keep-path"]);
    }
}

#[test]
fn positions_and_formats_are_complete_and_exact() {
    let desk = Desk::new();
    desk.run("fit diabetes.csv -r y --lambda2 0.1 -o path.json");
    let path = larsen::Path::load(desk.file("path.json")).unwrap();
    let positions = [
        ("--fraction 0.9,0.3", At::Fraction(0.3)),
        ("--norm 1,500", At::Norm(500.0)),
        ("--penalty 0,90", At::Penalty(90.0)),
        ("--step 0,2.5", At::Step(2.5)),
        ("--variables 1,4", At::Variables(4)),
        (
            "--criterion cp,bic",
            path.with_estimate(Estimate::Naive).best_by(larsen::Criterion::Bic).unwrap(),
        ),
    ];
    for (option, at) in positions {
        let model = path.with_estimate(Estimate::Naive).at(at).unwrap();
        let solution = &desk.json(&format!("coef path.json --naive --scale sample-sd {option}"))["solutions"]
            [1];
        assert_eq!(
            solution["coefficients"],
            json!(model.coefficients_in(Scale::SampleSd).as_slice()),
            "{option}"
        );
        let csv =
            desk.run(&format!("predict path.json diabetes.csv --naive --format csv {option}")).0;
        let column = csv
            .lines()
            .skip(1)
            .map(|line| line.rsplit(',').next().unwrap().parse::<f64>().unwrap());
        assert!(
            column.eq(model.predict(larsen::diabetes().x()).unwrap().iter().copied()),
            "{option}"
        );
    }
    let knots = desk.json("knots path.json");
    assert_eq!(
        (&knots["knots"][0]["entered"], &knots["knots"][10]["cp"]),
        (&json!(["bmi"]), &json!(path.knots().next_back().unwrap().cp))
    );
    assert_eq!(
        [desk.run("knots path.json --format csv").0, desk.run("coef path.json --format csv").0]
            .map(|csv| csv.lines().count()),
        [12; 2]
    );
    assert!(desk.run("coef path.json --step 3 --equivalents").0.contains("glmnet_lambda"));
    assert_eq!(desk.run("predict path.json diabetes.csv --step 3").0.lines().count(), 42);
}

#[test]
fn plot_options_give_the_library_s_figure() {
    let desk = Desk::new();
    desk.run("cv diabetes.csv -r y --lambda2 1 -o tuned.json");
    desk.run("plot tuned.json -o a.svg --axis penalty --log --zoom 10,900 --scale original --naive --highlight BMI,tc --labels 3 --step 4 --title T --size 500x400");
    let path = larsen::Path::load(desk.file("tuned.json")).unwrap().with_estimate(Estimate::Naive);
    let plot = larsen::PathPlot::new(&path)
        .axis(Axis::Penalty)
        .log(true)
        .zoom(10.0, 900.0)
        .scale(Scale::Original);
    assert_eq!(
        desk.read("a.svg"),
        plot.highlight(["bmi", "tc"])
            .labels(3)
            .mark(At::Step(4.0))
            .title("T")
            .size(500, 400)
            .to_svg()
            .unwrap()
    );
    desk.run("plot tuned.json tuned.json -o b.svg");
    assert_eq!(desk.read("b.svg").matches("Variables in the model").count(), 2);
}

#[test]
fn bad_usage_exits_with_2_and_bad_data_with_1() {
    let desk = Desk::new();
    desk.run("fit clean.csv -r score -o path.json");
    desk.write("weights.csv", "a,w,zero,y\n1,1,0,2\n2,-3,0,1\n4,1,0,7\n");
    desk.write("newer.json", desk.read("path.json").replace("\"version\":2", "\"version\":7"));
    let cases: [(&str, i32, &[&str]); 12] = [
        ("fit clean.csv", 2, &["--response"]),
        ("fit clean.csv -r score --lambda2 -1", 2, &["lambda2 is -1"]),
        ("fit clean.csv -r score --lambda2 1 --glmnet 1,1", 2, &["--glmnet"]),
        ("fit clean.csv -r score --lambda2 1 --method lar", 2, &["lambda2 = 0"]),
        ("fit clean.csv -r score --weights score", 2, &["two roles"]),
        ("coef path.json --fraction 1.5", 2, &["1.5", "between 0 and 1"]),
        ("predict path.json clean.csv", 2, &["--fraction"]),
        ("fit clean.csv -r score --penalty-factors dos=1", 1, &["did you mean \"dose\""]),
        ("fit weights.csv -r y --weights w", 1, &["line 3", "-3"]),
        ("fit weights.csv -r y --weights zero", 1, &["every weight"]),
        ("knots clean.csv", 1, &["clean.csv", "not a saved larsen path"]),
        ("knots newer.json", 1, &["version 7", "upgrade"]),
    ];
    cases.into_iter().for_each(|(arguments, status, words)| desk.refuses(arguments, status, words));
    assert!(
        desk.run("fit weights.csv -r y")
            .1
            .contains("constant, and so with coefficient 0: \"zero\"")
    );
    assert!(
        desk.run("--version").0.contains(env!("CARGO_PKG_VERSION"))
            && desk.run("completions zsh").0.contains("--penalty-factors")
    );
}

#[test]
fn a_stop_at_a_fraction_keeps_the_meaning_of_s() {
    let desk = Desk::new();
    let at = |options: &str| {
        let (report, _) =
            desk.run(&format!("fit diabetes.csv -r y --lambda2 0.1 --output path.json {options}"));
        let model = desk.json("coef path.json --fraction 0.25")["solutions"][0]["l1_norm"].as_f64();
        (report, model.unwrap())
    };
    let ((_, whole), (report, stopped)) = (at(""), at("--max-fraction 0.3"));
    assert!(report.contains("--max-fraction; s is relative to the whole path"), "{report}");
    assert!((stopped / whole - 1.0).abs() < 1e-12);
    desk.refuses("coef path.json --fraction 0.31", 2, &["at most 0.3", "fit it further"]);
    desk.refuses("fit diabetes.csv -r y --max-fraction -0.1", 2, &["between 0 and 1"]);
    desk.refuses("fit diabetes.csv -r y --max-fraction 0.3 --method lar", 2, &["can fall"]);
}
