//! The saved form: exact, validated, atomic, and readable for ever.

use larsen::{At, CrossValidation, ElasticNet, Error, Model, Path, Tuned};
use serde_json::{Value, json};

use crate::common::{Design, Problem, assert_close};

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
    let problem = Problem::draw(Design::Chain, 20, 1500, 1);
    let reversed = problem.rows(&(0..20).rev().collect::<Vec<_>>());
    let [saved, other] = [&problem, &reversed]
        .map(|p| serde_json::to_value(ElasticNet::new(0.1).fit(&p.data()).unwrap()).unwrap());
    assert!(saved.to_string().len() < 50 * problem.x.len());

    // What it holds of the columns is the same up to signs, so it cannot be the rows.
    let sizes = |saved: &Value| {
        let bytes = base64::Engine::decode(
            &base64::engine::general_purpose::STANDARD,
            saved["rotated_columns"].as_str().unwrap(),
        );
        bytes
            .unwrap()
            .as_chunks()
            .0
            .iter()
            .map(|bytes| f64::from_le_bytes(*bytes).abs())
            .collect::<Vec<_>>()
    };
    assert_eq!(sizes(&saved).len(), problem.x.len());
    assert_close(&sizes(&saved), &sizes(&other), 1e-9, "rotated columns");
}

#[test]
fn damage_is_found() {
    let good = serde_json::to_value(wide_path()).unwrap();
    let changes = [
        ("/format", json!("other")),
        ("/version", json!(0)),
        ("/lambda2", json!(-1.0)),
        ("/lambda2", json!(0.2)),
        ("/stop", json!("max_steps")),
        ("/choice", json!({"fraction": 2.0})),
        ("/knots", json!([])),
        ("/knots/3/0", json!(1e9)),
        ("/knots/3/2", json!(1.5)),
        ("/events/0/1", json!(u64::MAX)),
        ("/events/1/2", json!(0)),
        ("/residual_length", json!(1_u64 << 60)),
        ("/residual_length", json!(0)),
        ("/residuals", json!("AAAA")),
        ("/coefficients", json!("")),
        ("/rotated_columns", json!("not base64")),
        ("/scaling/means", json!([1.0])),
        ("/scaling/norms/4", json!(null)),
        ("/scaling/unpenalized/0/regressions/7", json!(11.0)),
        ("/scaling/names/1", json!("x1")),
        ("/scaling/twins/0/leader", json!(5000)),
        ("/scaling/unpenalized/0/column", json!(5000)),
    ];
    for (pointer, value) in changes {
        let mut bad = good.clone();
        *bad.pointer_mut(pointer).unwrap() = value;
        assert!(matches!(load(&bad.to_string()), Err(Error::Damaged { .. })), "{pointer}");
    }
    let text = good.to_string();
    for text in ["", "dose,score\n1,2\n", "{}", &text[..text.len() / 2], &"[".repeat(100_000)] {
        assert!(matches!(load(text), Err(Error::Damaged { .. })));
    }
    assert!(matches!(
        load(r#"{"format": "larsen", "lambda2": [], "version": 2}"#),
        Err(Error::NewerFormat { version: 2, .. })
    ));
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
    assert_eq!(
        (tuned.curves().len(), tuned.fold_count(), json!(tuned.best())),
        (2, 3, expected["best"].clone())
    );
}
