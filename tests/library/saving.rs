//! The saved form: exact, validated, atomic, and readable for ever.

use base64::prelude::{BASE64_STANDARD, Engine};
use larsen::{
    At, Axis, CrossValidation, ElasticNet, Error, Estimate, Folds, Model, Path, Rule, Tuned,
};
use serde_json::{Value, json};

use crate::common::{Design, Problem, assert_close, assert_sound};

fn wide_path() -> Path {
    let net = ElasticNet::new(0.1).penalty_factor("x1", 0.0).penalty_factor("x2", f64::INFINITY);
    net.fit(&Problem::draw(Design::Genotypes, 12, 90, 1).data()).unwrap()
}

fn load(text: &str) -> Result<Path, Error> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text).unwrap();
    Path::load(&file)
}

#[test]
fn a_reloaded_path_is_the_same_to_the_last_bit() {
    let stopped = ElasticNet::new(0.0).max_variables(4).fit(&larsen::diabetes()).unwrap();
    for path in [
        wide_path().with_metadata(json!({"by": "a test"})),
        stopped.with_choice(At::Variables(4)).unwrap(),
    ] {
        let text = serde_json::to_string(&path).unwrap();
        let loaded = load(&text).unwrap();
        assert!(loaded.models().eq(path.models()) && loaded.knots().eq(path.knots()));
        assert_eq!(
            (loaded.choice(), loaded.stop(), loaded.metadata()),
            (path.choice(), path.stop(), path.metadata())
        );
        assert_eq!(serde_json::to_string(&loaded).unwrap(), text);
        let reformatted =
            serde_json::to_string_pretty(&serde_json::from_str::<Value>(&text).unwrap()).unwrap();
        assert!(load(&reformatted).unwrap().models().eq(path.models()));
    }
}

#[test]
fn a_wide_path_takes_linear_space_and_does_not_depend_on_the_order_of_the_rows() {
    // The first is rotated as it is fitted, and the second only as it is saved.
    for (n, p) in [(20, 1500), (80, 900)] {
        assert_saves_no_row(&Problem::draw(Design::Chain, n, p, 1));
    }
}

fn assert_saves_no_row(problem: &Problem) {
    let reversed = problem.rows(&(0..problem.y.len()).rev().collect::<Vec<_>>());
    let [saved, other] = [problem, &reversed]
        .map(|p| serde_json::to_value(ElasticNet::new(0.1).fit(&p.data()).unwrap()).unwrap());
    assert!(saved.to_string().len() < 50 * problem.x.len());

    // What it holds of the columns is the same up to signs, so it cannot be the rows.
    let sizes = |saved: &Value| {
        block(saved, "rotated_columns")
            .as_chunks()
            .0
            .iter()
            .map(|bytes| f64::from_le_bytes(*bytes).abs())
            .collect::<Vec<_>>()
    };
    assert_eq!(sizes(&saved).len(), problem.x.len());
    assert_close(&sizes(&saved), &sizes(&other), 1e-9, "rotated columns");
}

fn block(saved: &Value, name: &str) -> Vec<u8> {
    BASE64_STANDARD.decode(saved[name].as_str().unwrap()).unwrap_or_default()
}

/// Gives an edited file the checksum that `docs/format.md` defines, so that only validation stands
/// between it and a query.
fn signed(mut saved: Value) -> String {
    fn bytes(value: &Value) -> Vec<u8> {
        match value {
            Value::Null => b"n".into(),
            Value::Bool(truth) => vec![if *truth { b't' } else { b'f' }],
            Value::Number(number) => (number.as_f64().unwrap() + 0.0).to_le_bytes().into(),
            Value::String(text) => [text.as_bytes(), b"\0"].concat(),
            Value::Array(items) => items.iter().flat_map(bytes).chain(*b"]").collect(),
            Value::Object(fields) => {
                let field = |(name, value): (&String, _)| [name.as_bytes(), &bytes(value)].concat();
                fields.iter().flat_map(field).chain(*b"}").collect()
            }
        }
    }
    let (blocks, mut head) = (["coefficients", "residuals", "rotated_columns"], saved.clone());
    head.as_object_mut()
        .unwrap()
        .retain(|name, _| name != "checksum" && !blocks.contains(&&**name));
    let all = [bytes(&head), blocks.map(|name| block(&saved, name)).concat()].concat();
    saved["checksum"] = json!(crc32fast::hash(&all));
    saved.to_string()
}

fn edited(saved: &Value, pointer: &str, value: Value) -> Value {
    let mut saved = saved.clone();
    *saved.pointer_mut(pointer).unwrap() = value;
    saved
}

#[track_caller]
fn assert_damaged(text: &str, words: &str) {
    let found = load(text);
    assert!(
        matches!(&found, Err(Error::Damaged { cause, .. }) if cause.contains(words)),
        "{found:?} lacks {words:?}"
    );
}

#[test]
fn the_checksum_covers_every_field() {
    let good = serde_json::to_value(wide_path()).unwrap();
    for (pointer, value) in [
        ("/lambda2", json!(0.2)),
        ("/estimate", json!("naive")),
        ("/choice", json!({"fraction": 0.5})),
        ("/metadata", json!("other")),
        ("/names/1", json!("other")),
        ("/path/noise_variance", json!(2.0)),
        ("/path/knots/3/2", json!(1.5)),
        ("/path/scaling/normalize", json!(false)),
        ("/path/scaling/unpenalized/0/regressions/7", json!(11.0)),
    ] {
        let bad = edited(&good, pointer, value);
        assert_damaged(&bad.to_string(), "checksum");
        assert!(load(&signed(bad)).is_ok(), "{pointer}");
    }
}

#[test]
fn a_file_with_a_right_checksum_is_still_validated() {
    let good = serde_json::to_value(wide_path()).unwrap();
    for (pointer, value, words) in [
        ("/format", json!("other"), "larsen"),
        ("/version", json!(0), "version 0"),
        ("/lambda2", json!(-1.0), "negative"),
        ("/lambda2", json!(0.0), "neither"),
        ("/choice", json!({"fraction": 2.0}), "between 0 and 1"),
        ("/names/1", json!("x1"), "two columns"),
        ("/path/stop", json!("max_steps"), "contradicts"),
        ("/path/weight", json!(0), "weight"),
        ("/path/knots", json!([]), "no knot"),
        ("/path/knots/3/0", json!(1e9), "do not fall"),
        ("/path/knots/3/1", json!(1e9), "do not rise"),
        ("/path/events/0/0", json!(7), "out of order"),
        ("/path/events/0/1", json!(u64::MAX), "does not exist"),
        ("/path/events/0/2", json!(0), "without entering"),
        ("/path/stretches/0/0", json!(1), "stretches"),
        ("/path/stretches/0/1/0", json!(5000), "stretches"),
        ("/path/lengths/1", json!(u64::MAX), "stretches"),
        ("/path/residual_length", json!(1_u64 << 60), "residuals"),
        ("/path/residual_length", json!(0), "residuals"),
        ("/residuals", json!("AAAA"), "doubles"),
        ("/coefficients", json!(""), "coefficients"),
        ("/rotated_columns", json!("not base64"), "Invalid"),
        ("/path/scaling/means", json!([1.0]), "means"),
        ("/path/scaling/norms/4", json!(-1), "negative"),
        ("/path/scaling/twins/0/leader", json!(5000), "twin"),
        ("/path/scaling/unpenalized/0/column", json!(5000), "unpenalised"),
    ] {
        assert_damaged(&signed(edited(&good, pointer, value)), words);
    }
    let text = good.to_string();
    for text in ["", "dose,score\n1,2\n", "{}", &text[..text.len() / 2], &"[".repeat(100_000)] {
        assert_damaged(text, "");
    }
    assert!(matches!(
        load(r#"{"format": "larsen", "lambda2": [], "version": 3}"#),
        Err(Error::NewerFormat { version: 3, .. })
    ));
}

#[test]
fn what_is_saved_loads() {
    let path = ElasticNet::new(0.1).fit(&larsen::diabetes()).unwrap();
    for (at, step) in [
        (At::Penalty(f64::INFINITY), 0.0),
        (At::Norm(f64::INFINITY), 10.0),
        (At::Step(f64::INFINITY), 10.0),
    ] {
        let loaded = load(&serde_json::to_string(&path.with_choice(at).unwrap()).unwrap()).unwrap();
        assert_eq!(loaded.at(loaded.choice().unwrap()).unwrap().step(), step);
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let other =
        |path: &Path| path.at(At::Step(2.0)).unwrap().to_path().with_estimate(Estimate::Naive);
    assert!(matches!(other(&path).save(&file), Err(Error::Unsaveable(_))));
    other(&ElasticNet::new(0.0).fit(&larsen::diabetes()).unwrap()).save(&file).unwrap();
    assert!(Model::load(&file).is_ok());
    for depth in 120..135 {
        let nested = (0..depth).fold(json!(1), |inner, _| json!([inner]));
        match path.clone().with_metadata(nested).save(&file) {
            Ok(()) => assert!(Path::load(&file).is_ok(), "{depth}"),
            Err(error) => assert!(depth > 120 && matches!(error, Error::Unsaveable(_))),
        }
    }
}

#[test]
fn a_path_keeps_no_zeros_for_variables_that_are_long_gone() {
    let problem = Problem::bumps(150, 400, 0.03, 0.01, 1);
    let path = ElasticNet::new(0.0).fit(&problem.data()).unwrap();
    let saved = serde_json::to_value(&path).unwrap();
    let needed: usize = path.knots().map(|knot| knot.variables).sum();
    assert!(block(&saved, "coefficients").len() / 8 < 2 * needed + 32 * path.steps());
    assert!(saved["path"]["stretches"].as_array().unwrap().len() > 5);
    assert!(load(&saved.to_string()).unwrap().models().eq(path.models()));
    assert_sound(&path, &problem.data(), 1e-6, "bumps");
}

#[test]
fn a_model_is_saved_alone_and_validated() {
    let model = wide_path().at(At::Fraction(0.3)).unwrap();
    let mut json = serde_json::to_value(&model).unwrap();
    assert_eq!(serde_json::from_value::<Model>(json.clone()).unwrap(), model);
    json["coefficients"].as_array_mut().unwrap().pop();
    assert!(serde_json::from_value::<Model>(json).is_err());
}

#[cfg(unix)]
#[test]
fn saving_replaces_a_file_in_one_step_through_links_and_keeps_its_permissions() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let [file, link, old] =
        ["path.json", "link.json", "old.json"].map(|name| folder.path().join(name));
    std::fs::write(&file, "old").unwrap();
    std::fs::set_permissions(&file, std::fs::Permissions::from_mode(0o600)).unwrap();
    std::fs::hard_link(&file, &old).unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();
    wide_path().save(&link).unwrap();
    assert!(Path::load(&file).is_ok() && link.is_symlink());
    assert_eq!(std::fs::read_to_string(&old).unwrap(), "old");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);
}

#[test]
fn a_tuned_file_holds_the_curves_and_opens_as_a_path() {
    let tuned = CrossValidation::new([0.0, 1.0]).run(&larsen::diabetes()).unwrap();
    let text = serde_json::to_string(&tuned).unwrap();
    let loaded: Tuned = serde_json::from_str(&text).unwrap();
    assert_eq!(
        (loaded.curves(), loaded.one_se(), loaded.model()),
        (tuned.curves(), tuned.one_se(), tuned.model())
    );
    assert_eq!(load(&text).unwrap().choice(), Some(At::Fraction(tuned.best().s)));
}

/// These files were written by release 0.1.0 and are never rewritten.
#[test]
fn files_of_format_version_1_load_whole() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1");
    let expected: Value =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    for name in ["tall", "wide", "tuned"] {
        let path = Path::load(folder.join(format!("{name}.json"))).unwrap();
        let solutions = expected[name]["solutions"].as_array().unwrap();
        assert_eq!((solutions.len(), json!(path.names())), (3, expected[name]["terms"].clone()));
        for solution in solutions {
            let model = path.at(At::Fraction(solution["fraction"].as_f64().unwrap())).unwrap();
            let coefficients: Vec<f64> =
                serde_json::from_value(solution["coefficients"].clone()).unwrap();
            assert_close(model.coefficients().as_slice(), &coefficients, 1e-12, name);
            assert_close(
                &[model.intercept()],
                &[solution["intercept"].as_f64().unwrap()],
                1e-12,
                name,
            );
        }
    }
    let tuned = Tuned::load(folder.join("tuned.json")).unwrap();
    let best: larsen::Choice = serde_json::from_value(expected["best"].clone()).unwrap();
    assert_eq!((tuned.curves().len(), tuned.fold_count(), tuned.best()), (2, 3, best));
}

#[test]
fn models_and_moments_of_format_version_1_load() {
    let model: Model = serde_json::from_str(
        r#"{"version":1,"lambda2":0.0,"estimate":"corrected","penalty":0.0,"l1_norm":8.0,"fraction":1.0,"step":1.0,
            "names":["a","b"],"intercept":1.0,"coefficients":[2.0,0.0],"count":4.0,"norms":[4.0,3.0]}"#,
    )
    .unwrap();
    assert_eq!(model.predict_row(&[3.0, 5.0]).unwrap(), 7.0);
    assert_eq!(model.coefficients_in(larsen::Scale::PopulationSd).as_slice(), [4.0, 0.0]);

    let moments: larsen::Moments = serde_json::from_str(
        r#"{"version":1,"names":["a"],"count":5.0,"rows":3,"means":[1.0,10.0],"mean_remainders":[0.0,0.0],
            "cross_products":[[4.0,2.0],[9.0]]}"#,
    )
    .unwrap();
    let path = ElasticNet::new(0.0).fit_moments(&moments).unwrap();
    let numbers = [path.at(At::Fraction(1.0)).unwrap().intercept(), path.noise_variance().unwrap()];
    assert_close(&numbers, &[9.5, 8.0 / 3.0], 1e-14, "the fit");
}

#[test]
fn a_tuned_file_of_wide_data_holds_the_chosen_models_and_nothing_else_of_the_rows() {
    let problem = Problem::draw(Design::Chain, 20, 300, 1);
    for axis in [Axis::RefitFraction, Axis::Norm] {
        let tuned = CrossValidation::new([0.1]).by(axis).run(&problem.data()).unwrap();
        let saved = serde_json::to_value(&tuned).unwrap();
        assert!(saved["path"].is_null() && block(&saved, "rotated_columns").is_empty());
        let loaded: Tuned = serde_json::from_value(saved.clone()).unwrap();
        assert_eq!((loaded.model(), loaded.curves()), (tuned.model(), tuned.curves()));
        assert_eq!(serde_json::to_value(&loaded).unwrap(), saved);

        let (path, one_se) =
            (load(&saved.to_string()).unwrap(), tuned.position(Rule::OneStandardError));
        assert_eq!(path.at(one_se).unwrap(), tuned.path().at(one_se).unwrap());
        assert_eq!(&path.at(path.choice().unwrap()).unwrap(), tuned.model());
        assert_eq!((path.is_kept(), path.knots().len(), path.models().count()), (false, 0, 0));
        let other =
            [Estimate::Naive, Estimate::Corrected].into_iter().find(|&e| e != path.estimate());
        for refusal in [
            path.at(At::Fraction(0.9)).err(),
            path.with_estimate(other.unwrap()).at(one_se).err(),
            path.best_by(larsen::Criterion::Gcv).err(),
            larsen::PathPlot::new(&path).to_svg().err(),
        ] {
            assert!(matches!(refusal, Some(Error::NotKept)));
        }
        let whole = load(&serde_json::to_string(&tuned.clone().keep_path(true)).unwrap()).unwrap();
        assert!(whole.models().eq(tuned.path().models()));
    }
}

#[test]
fn no_row_s_own_error_is_saved() {
    let cv = CrossValidation::new([0.1]).folds(Folds::leave_one_out());
    let tuned = cv.run(&Problem::draw(Design::Chain, 30, 3, 1).data()).unwrap();
    let loaded: Tuned = serde_json::from_str(&serde_json::to_string(&tuned).unwrap()).unwrap();
    let (own, saved) = (&tuned.curves()[0], &loaded.curves()[0]);
    assert_eq!((own.fold_errors.len(), saved.fold_errors.len(), loaded.fold_count()), (30, 0, 30));
    assert_eq!(own.standard_error, saved.standard_error);
}

#[test]
fn a_wide_path_reloads_to_rounding_and_exactly_if_fitted_for_saving() {
    let problem = Problem::draw(Design::Chain, 80, 900, 1);
    let path = ElasticNet::new(0.1).fit(&problem.data()).unwrap();
    let text = serde_json::to_string(&path).unwrap();
    let loaded: Path = serde_json::from_str(&text).unwrap();
    assert_eq!(serde_json::to_string(&loaded).unwrap(), text);
    for (got, want) in loaded.models().zip(path.models()).step_by(50) {
        assert_close(
            got.coefficients().as_slice(),
            want.coefficients().as_slice(),
            1e-12,
            "a knot",
        );
    }

    let path = ElasticNet::new(0.1).for_saving(true).fit(&problem.data()).unwrap();
    assert!(load(&serde_json::to_string(&path).unwrap()).unwrap().models().eq(path.models()));
}

#[test]
fn a_stop_at_a_fraction_is_saved_with_its_meaning() {
    let path = ElasticNet::new(0.1).max_fraction(0.3).fit(&larsen::diabetes()).unwrap();
    let loaded: Path = serde_json::from_str(&serde_json::to_string(&path).unwrap()).unwrap();
    assert_eq!((loaded.stop(), loaded.last_fraction()), (larsen::Stop::MaxFraction, 0.3));
    assert_eq!(loaded.at(At::Fraction(0.2)).unwrap(), path.at(At::Fraction(0.2)).unwrap());
}
