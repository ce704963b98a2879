//! Typed columns, and the schema that a fit saves.

use larsen::{At, Dataset, ElasticNet, Encoding, Error, Frame, Model, Path};

const AREA: [f64; 6] = [50.0, f64::NAN, 70.0, 80.0, 90.0, 110.0];
const ROOF: [Option<&str>; 6] = [Some("10"), Some("9"), None, Some("tile"), Some("9"), Some("10")];
const PRICE: [f64; 6] = [100.0, 151.0, 190.0, 158.0, 260.0, 203.0];

fn houses() -> Frame<'static> {
    Frame::new(6).numbers("area", &AREA).unwrap().levels("roof", ROOF).unwrap()
}

#[test]
fn terms_follow_the_reference_and_gaps_are_errors_unless_imputed() {
    assert!(matches!(houses().encode(&Encoding::new()), Err(Error::Gap { row: 2, .. })));
    let x = houses().encode(&Encoding::new().impute(true).reference("roof", "tile")).unwrap();
    assert_eq!(x.names(), ["area", "roof=9", "roof=10", "roof=missing"]);
    assert_eq!(Vec::from_iter(x.matrix().unwrap().row(1).iter().copied()), [80.0, 1.0, 0.0, 0.0]);
}

#[test]
fn a_saved_path_and_a_saved_model_read_new_frames_as_the_fit_did() {
    let x = houses().encode(&Encoding::new().impute(true)).unwrap();
    let path = ElasticNet::new(0.1).fit(&Dataset::from_encoded(&x, &PRICE).unwrap()).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let [whole, one] = ["path.json", "model.json"].map(|name| folder.path().join(name));
    path.save(&whole).unwrap();
    assert!(matches!(Model::load(&whole), Err(Error::NoChoice { .. })));
    for at in [At::Step(0.0), At::Step(1.0), At::Fraction(1.0)] {
        let model = path.at(at).unwrap();
        model.save(&one).unwrap();
        let expected = model.predict(x.matrix().unwrap()).unwrap();
        for loaded in [Model::load(&one).unwrap(), Path::load(&whole).unwrap().at(at).unwrap()] {
            assert!((loaded.predict_frame(&houses()).unwrap() - &expected).amax() < 1e-12);
        }
    }
    let wrong = Frame::new(6).numbers("area", &AREA).unwrap().numbers("roof", &PRICE).unwrap();
    let refused = path.at(At::Fraction(1.0)).unwrap().predict_frame(&wrong);
    assert!(matches!(refused, Err(Error::WrongKind { .. })));
}

#[test]
fn many_positions_at_once_give_each_model_s_predictions() {
    let x = houses().encode(&Encoding::new().impute(true)).unwrap();
    let path = ElasticNet::new(0.1).fit(&Dataset::from_encoded(&x, &PRICE).unwrap()).unwrap();
    for last in [0.0, 0.1, 1.0] {
        let positions = Vec::from_iter((0..300).map(|k| At::Fraction(last * f64::from(k) / 299.0)));
        let all = Vec::from_iter(
            path.predict_frame_at(&houses(), &positions).unwrap().map(Result::unwrap),
        );
        assert_eq!(all.len(), 300);
        for (model, got) in all {
            assert!((got - model.predict(x.matrix().unwrap()).unwrap()).amax() < 1e-12);
        }
    }
}

#[test]
fn coded_levels_keep_their_terms_and_on_request_their_order() {
    let frame = |levels: [&str; 3], last| {
        Frame::new(2).coded("size", levels.map(String::from).into(), vec![Some(0), Some(last)])
    };
    let sizes = frame(["small", "medium", "large"], 2).unwrap();
    assert_eq!(sizes.encode(&Encoding::new()).unwrap().names(), ["size=medium", "size=small"]);
    assert_eq!(
        sizes.encode(&Encoding::new().keep_order("size")).unwrap().names(),
        ["size=medium", "size=large"]
    );
    assert!(matches!(frame(["a", "b", "c"], 3), Err(Error::OutOfRange { .. })));
    assert!(matches!(frame(["a", "b", "a"], 1), Err(Error::DuplicateName(_))));
}
