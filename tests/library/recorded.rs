//! Answers recorded from R and scikit-learn by the scripts in `tests/fixtures`.

use std::sync::LazyLock;

use larsen::{At, Convention, CrossValidation, ElasticNet, Estimate, Folds, Grid, Method};
use serde_json::Value;

use crate::common::{Problem, assert_close, penalties};

static R: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../fixtures/r.json")).unwrap());

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn numbers(value: &Value) -> Vec<f64> {
    list(value).iter().map(|number| number.as_f64().unwrap()).collect()
}

pub fn problem(case: &Value) -> Problem {
    let Some(data) = R["data"].get(case["data"].as_str().unwrap()) else {
        return Problem {
            x: larsen::diabetes().x().into(),
            y: larsen::diabetes().y().to_vec().into(),
        };
    };
    let columns: Vec<Vec<f64>> = list(&data["columns"]).iter().map(numbers).collect();
    Problem::from_columns(
        &columns.iter().map(Vec::as_slice).collect::<Vec<_>>(),
        &numbers(&data["y"]),
    )
}

#[test]
fn paths_equal_those_of_enet() {
    assert_eq!(list(&R["paths"]).len(), 11);
    for case in list(&R["paths"]) {
        let (problem, what) = (problem(case), format!("{} at {}", case["data"], case["lambda2"]));
        let net = ElasticNet::new(case["lambda2"].as_f64().unwrap()).estimate(Estimate::Corrected);
        let path = net
            .intercept(case["intercept"] == true)
            .normalize(case["normalize"] == true)
            .fit(&problem.data())
            .unwrap();
        assert_close(&penalties(&path), &numbers(&case["penalty"]), 1e-9, &what);
        assert_close(
            &path.knots().map(|knot| knot.l1_norm).collect::<Vec<_>>(),
            &numbers(&case["l1_norm"]),
            1e-9,
            &what,
        );
        assert_close(
            path.at(At::Step(2.5)).unwrap().coefficients().as_slice(),
            &numbers(&case["step_2.5"]),
            1e-9,
            &what,
        );
        for (index, s) in numbers(&case["fractions"]).into_iter().enumerate() {
            let model = path.at(At::Fraction(s)).unwrap();
            assert_close(
                model.coefficients().as_slice(),
                &numbers(&case["coefficients"][index]),
                1e-9,
                &what,
            );
            let predictions = model.predict(problem.x.rows(0, 3)).unwrap();
            assert_close(
                predictions.as_slice(),
                &numbers(&case["predictions"][index]),
                1e-9,
                &what,
            );
        }
        if !list(&case["cp"]).is_empty() {
            assert_close(
                &path.knots().map(|knot| knot.cp.unwrap()).collect::<Vec<_>>(),
                &numbers(&case["cp"]),
                1e-9,
                &what,
            );
        }
    }
}

#[test]
fn curves_on_a_grid_equal_those_of_cv_enet() {
    assert_eq!(list(&R["curves"]).len(), 6);
    for case in list(&R["curves"]) {
        let folds = Folds::from_ids(list(&case["fold"]).iter().map(Value::as_u64));
        let cv = CrossValidation::new([case["lambda2"].as_f64().unwrap()])
            .folds(folds)
            .grid(Grid::Points(11));
        let tuned = cv.run(&problem(case).data()).unwrap();
        assert_close(&tuned.curves()[0].error, &numbers(&case["error"]), 1e-9, &case["data"]);
        assert_close(
            &tuned.curves()[0].standard_error,
            &numbers(&case["standard_error"]),
            1e-9,
            &case["data"],
        );
    }
}

#[test]
fn lar_equals_that_of_lars() {
    let path = ElasticNet::new(0.0).method(Method::Lar).fit(&larsen::diabetes()).unwrap();
    assert_eq!(path.steps() + 1, list(&R["lar"]).len());
    for (model, expected) in path.models().zip(list(&R["lar"])) {
        assert_close(model.coefficients().as_slice(), &numbers(expected), 1e-9, "LAR");
    }
}

#[test]
fn conventions_give_each_package_its_own_answer_and_convert_back() {
    let sklearn: Value = serde_json::from_str(include_str!("../fixtures/sklearn.json")).unwrap();
    let cases = [list(&R["conventions"]), list(&sklearn["conventions"])].concat();
    assert_eq!(cases.len(), 16);
    for case in &cases {
        let [a, b] = numbers(&case["parameters"])[..] else { panic!("two parameters") };
        let name = case["convention"].as_str().unwrap();
        let convention = match name {
            "glmnet" => Convention::Glmnet { alpha: a, lambda: b },
            "sklearn" => Convention::Sklearn { alpha: a, l1_ratio: b },
            _ => Convention::SklearnScaled { alpha: a, l1_ratio: b },
        };
        let problem = problem(case);
        let weight =
            |row: usize| if case["weighted"] == true { 1.0 + (row % 3) as f64 / 2.0 } else { 1.0 };
        let data = problem
            .data()
            .with_weights(&(1..=problem.y.len()).map(weight).collect::<Vec<_>>())
            .unwrap();
        let path = ElasticNet::from_convention(convention)
            .positive(case["positive"] == true)
            .fit(&data)
            .unwrap();
        let (model, what) = (
            path.at(path.choice().unwrap()).unwrap(),
            format!("{convention:?} on {}", case["data"]),
        );
        assert_close(model.coefficients().as_slice(), &numbers(&case["coefficients"]), 1e-8, &what);
        assert_close(&[model.intercept()], &[case["intercept"].as_f64().unwrap()], 1e-8, &what);

        let equivalents =
            serde_json::to_value(path.equivalents(At::Step(model.step())).unwrap()).unwrap();
        let own = list(&equivalents).iter().find_map(|equivalent| equivalent.get(name)).unwrap();
        let back = [&own["alpha"], own.get("lambda").unwrap_or(&own["l1_ratio"])]
            .map(|value| value.as_f64().unwrap());
        assert_close(&back, &[a, b], 1e-12, &what);
    }
}
