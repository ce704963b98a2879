//! The settings as plain data, and the options' names.

use std::fmt::{Debug, Display};
use std::str::FromStr;

use larsen::{
    At, Axis, Criterion, CrossValidation, ElasticNet, Error, Estimate, FirstFit, Folds, Grid,
    Method, Rule, Scale, Settings, Sign,
};

#[test]
fn settings_pass_through_json_and_give_the_builder_s_result() {
    let net = ElasticNet::default()
        .penalty_factors([2.0, f64::INFINITY, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0])
        .penalty_factor("hdl", f64::INFINITY)
        .adaptive(1.0)
        .first_fit(FirstFit::ElasticNet { lambda2: 1.0, at: At::Fraction(0.9) })
        .max_variables(6);
    let cv = CrossValidation::new([0.1, 1.0])
        .folds(Folds::grouped((0..442).map(|row| row / 9), 3, 7))
        .grid(Grid::Points(9))
        .estimator(net)
        .rule(Rule::OneStandardError);
    let settings: Settings =
        serde_json::from_str(&serde_json::to_string(cv.settings()).unwrap()).unwrap();
    assert_eq!(&settings, cv.settings());
    let [built, read] =
        [cv, settings.clone().into()].map(|cv| cv.run(&larsen::diabetes()).unwrap());
    assert_eq!((read.model(), read.fold_count(), read.curves()[1].s.len()), (built.model(), 3, 9));

    let two_ridges = ElasticNet::from(settings).fit(&larsen::diabetes()).unwrap_err();
    assert!(two_ridges.to_string().contains("1 in a fit"));
    assert_eq!(serde_json::from_str::<Settings>("{}").unwrap(), Settings::default());
    assert!(serde_json::from_str::<Settings>(r#"{"max_variable": 3}"#).is_err());
}

#[test]
fn options_parse_from_the_names_that_they_display() {
    fn check<T: FromStr<Err = Error> + Display + Debug>(names: &[&str]) {
        for name in names {
            let option: T = name.replace('-', "_").parse().unwrap();
            assert_eq!(option.to_string(), *name);
            assert_eq!(format!("{option:?}").to_lowercase(), name.replace('-', ""));
        }
        assert!("other".parse::<T>().unwrap_err().to_string().ends_with(&names.join(", ")));
    }
    check::<Axis>(Axis::NAMES);
    check::<Criterion>(Criterion::NAMES);
    check::<Estimate>(Estimate::NAMES);
    check::<Method>(Method::NAMES);
    check::<Rule>(Rule::NAMES);
    check::<Scale>(Scale::NAMES);
    check::<Sign>(Sign::NAMES);
}
