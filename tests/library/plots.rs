//! The figures, parsed and measured against the paths that they draw.

use larsen::{
    At, Axis, CoefficientPlot, CrossValidation, CvPlot, ElasticNet, Path, PathPlot, Penalty,
    PredictionPlot, Scale, SideBySide, StabilityPlot, StabilitySelection,
};

use crate::common::{Design, Problem};

const NAMED: f64 = 1.8;
const MARK: f64 = 1.1;
const RECEDING: &str = "#C9CDD2";

struct Line {
    color: String,
    dashes: Option<String>,
    width: f64,
    points: Vec<(f64, f64)>,
}

struct Text {
    text: String,
    x: f64,
    y: f64,
    size: f64,
    anchor: String,
}

/// In pixels. Parsing checks that the XML is valid and everything is on the page.
struct Figure {
    lines: Vec<Line>,
    texts: Vec<Text>,
    dots: Vec<(f64, f64)>,
    /// The first frame: left, top, right, bottom.
    frame: [f64; 4],
}

impl Figure {
    fn parse(svg: &str) -> Self {
        let document = roxmltree::Document::parse(svg).unwrap();
        let all =
            |tag: &'static str| document.descendants().filter(move |node| node.has_tag_name(tag));
        let pixels = |text: &str| text.parse::<f64>().unwrap() / 10.0;
        let get = |node: roxmltree::Node<'_, '_>, name: &str| pixels(node.attribute(name).unwrap());
        let known = ["svg", "rect", "polyline", "polygon", "text", "circle"];
        assert!(
            document
                .descendants()
                .filter(|node| node.is_element())
                .all(|node| known.contains(&node.tag_name().name()))
        );
        let line = |node: roxmltree::Node<'_, '_>| Line {
            color: node.attribute("stroke").unwrap().into(),
            dashes: node.attribute("stroke-dasharray").map(Into::into),
            width: get(node, "stroke-width"),
            points: node
                .attribute("points")
                .unwrap()
                .split_whitespace()
                .map(|p| p.split_once(',').map(|(x, y)| (pixels(x), pixels(y))).unwrap())
                .collect(),
        };
        let text = |node: roxmltree::Node<'_, '_>| Text {
            text: node.text().unwrap().trim().into(),
            x: get(node, "x"),
            y: get(node, "y"),
            size: get(node, "font-size"),
            anchor: node.attribute("text-anchor").unwrap().into(),
        };
        let lines: Vec<Line> = all("polyline").map(line).collect();
        let (width, height) = (
            10.0 * get(document.root_element(), "width"),
            10.0 * get(document.root_element(), "height"),
        );
        assert!(
            lines
                .iter()
                .flat_map(|line| &line.points)
                .all(|&(x, y)| x > 0.0 && x < width && y > 0.0 && y < height)
        );
        let corners = &lines
            .iter()
            .find(|line| line.points.len() == 5 && line.points[0] == line.points[4])
            .unwrap()
            .points;
        let frame = [corners[0].0, corners[0].1, corners[2].0, corners[2].1];
        Self {
            frame,
            texts: all("text").map(text).collect(),
            dots: all("circle").map(|node| (get(node, "cx"), get(node, "cy"))).collect(),
            lines,
        }
    }

    fn with_width(&self, width: f64) -> Vec<&Line> {
        self.lines.iter().filter(|line| line.width == width).collect()
    }

    fn labels(&self) -> Vec<&Text> {
        self.texts
            .iter()
            .filter(|text| text.x > self.frame[2] + 1.0 && text.anchor == "start")
            .collect()
    }

    /// The pixel of a value, from the first and last tick labels of a linear axis.
    fn scale(&self, vertical: bool) -> impl Fn(f64) -> f64 + use<> {
        let on_axis = |text: &&Text| {
            if vertical {
                text.x < self.frame[0] && text.anchor == "end"
            } else {
                (text.y - self.frame[3] - 14.0).abs() < 0.2
            }
        };
        let tick = |text: &Text| {
            Some((
                text.text.replace('−', "-").parse::<f64>().ok()?,
                if vertical { text.y } else { text.x },
            ))
        };
        let ticks: Vec<(f64, f64)> = self.texts.iter().filter(on_axis).filter_map(tick).collect();
        let (a, b) = (ticks[0], ticks[ticks.len() - 1]);
        move |value| a.1 + (value - a.0) / (b.0 - a.0) * (b.1 - a.1)
    }

    fn assert_labels_apart(&self) {
        let mut labels = self.labels();
        labels.sort_by(|a, b| a.y.total_cmp(&b.y));
        assert!(labels.windows(2).all(|pair| pair[1].y - pair[0].y >= pair[0].size));
        assert!(labels.iter().all(|label| label.y > self.frame[1] && label.y < self.frame[3]));
    }
}

impl Line {
    fn passes(&self, x: f64, y: f64, tolerance: f64) -> bool {
        self.points.windows(2).any(|pair| {
            let ((ax, ay), (dx, dy)) = (pair[0], (pair[1].0 - pair[0].0, pair[1].1 - pair[0].1));
            let along =
                (((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy).max(1e-9)).clamp(0.0, 1.0);
            (ax + along * dx - x).hypot(ay + along * dy - y) <= tolerance
        })
    }
}

fn lasso() -> Path {
    ElasticNet::new(0.0).fit(&larsen::diabetes()).unwrap()
}

#[test]
fn lines_pass_through_every_knot_and_end_at_their_names() {
    let path = ElasticNet::new(0.01).penalty_factor("sex", 0.0).fit(&larsen::diabetes()).unwrap();
    for (axis, scale) in [
        (Axis::Fraction, Scale::UnitNorm),
        (Axis::Norm, Scale::SampleSd),
        (Axis::Step, Scale::Original),
        (Axis::Penalty, Scale::UnitNorm),
    ] {
        let figure = Figure::parse(&PathPlot::new(&path).axis(axis).scale(scale).to_svg().unwrap());
        let (across, up) = (figure.scale(false), figure.scale(true));
        figure.assert_labels_apart();
        assert_eq!((figure.with_width(NAMED).len(), figure.labels().len()), (10, 10));
        for (j, name) in path.names().iter().enumerate() {
            let label = figure.labels().into_iter().find(|label| label.text == *name).unwrap();
            let leader = figure
                .with_width(0.7)
                .into_iter()
                .find(|line| (line.points[3].1 - label.y).abs() < 0.15)
                .unwrap();
            let line = figure
                .with_width(NAMED)
                .into_iter()
                .find(|line| line.color == leader.color)
                .unwrap();
            assert_eq!(line.points.last(), Some(&(figure.frame[2], leader.points[0].1)));
            for model in path.models().filter(|model| model.coefficients()[j] != 0.0) {
                let value = match axis {
                    Axis::Fraction | Axis::RefitFraction => model.fraction(),
                    Axis::Norm => model.l1_norm(),
                    Axis::Step => model.step(),
                    _ => model.penalty(),
                };
                assert!(
                    line.passes(across(value), up(model.coefficients_in(scale)[j]), 0.3),
                    "{name} by {axis:?}"
                );
            }
        }
    }
}

#[test]
fn the_mark_and_the_zoom_are_where_they_say() {
    let figure = Figure::parse(
        &PathPlot::new(&lasso()).mark(At::Fraction(0.45)).zoom(0.3, 0.7).to_svg().unwrap(),
    );
    let (across, up) = (figure.scale(false), figure.scale(true));
    assert!(
        (across(0.3) - figure.frame[0]).abs() < 0.2 && (across(0.7) - figure.frame[2]).abs() < 0.2
    );
    assert!((figure.with_width(MARK)[0].points[0].0 - across(0.45)).abs() < 0.2);
    let model = lasso().at(At::Fraction(0.45)).unwrap();
    assert_eq!(figure.dots.len(), model.selected().count());
    for j in model.selected() {
        assert!(
            figure
                .dots
                .iter()
                .any(|dot| (dot.1 - up(model.coefficients_in(Scale::UnitNorm)[j])).abs() < 0.3)
        );
    }
}

#[test]
fn straight_pieces_curve_on_a_logarithmic_axis() {
    let figure = Figure::parse(
        &PathPlot::new(&lasso()).axis(Axis::Penalty).log(true).zoom(1.0, 1000.0).to_svg().unwrap(),
    );
    for penalty in [800.0, 400.0, 20.0, 1.5_f64] {
        let x = figure.frame[2] - penalty.log10() / 3.0 * (figure.frame[2] - figure.frame[0]);
        let y = figure.scale(true)(
            lasso().at(At::Penalty(penalty)).unwrap().coefficients_in(Scale::UnitNorm)[8],
        );
        assert!(figure.with_width(NAMED).iter().any(|line| line.passes(x, y, 0.3)), "{penalty}");
    }
}

#[test]
fn on_a_wide_path_every_line_is_inked_though_few_are_drawn() {
    let path = ElasticNet::new(0.1).fit(&Problem::draw(Design::Chain, 20, 2500, 1).data()).unwrap();
    let svg = PathPlot::new(&path).highlight(["x7", "x99"]).to_svg().unwrap();
    let figure = Figure::parse(&svg);
    assert_eq!(figure.labels().len(), 2);
    let inked: Vec<&Line> =
        figure.lines.iter().filter(|line| line.color == RECEDING || line.width == NAMED).collect();
    assert!(inked.len() < 1250 && svg.len() < 400_000);
    let (across, up) = (figure.scale(false), figure.scale(true));
    for s in [0.05, 0.3, 0.77, 1.0] {
        for value in path
            .at(At::Fraction(s))
            .unwrap()
            .coefficients_in(Scale::UnitNorm)
            .iter()
            .filter(|value| (up(**value) - up(0.0)).abs() > 1.0)
        {
            assert!(
                inked.iter().any(|line| line.passes(across(s), up(*value), 0.8)),
                "{value} at {s}"
            );
        }
    }
    let early = Figure::parse(
        &PathPlot::new(&path.with_choice(At::Fraction(0.005)).unwrap()).to_svg().unwrap(),
    );
    assert!(early.with_width(MARK)[0].points[0].0 > early.frame[0] + 150.0);
}

#[test]
fn any_name_stays_text() {
    let problem = Problem::draw(Design::Chain, 30, 6, 1);
    let long = "W".repeat(200);
    let names = [
        "<script>alert(1)</script>",
        "a\u{0}\u{1b}[31m\u{ffff}\u{202e}b",
        "遺伝子の発現量",
        &long,
        "]]>&amp;\"'",
        "width=\"7200\" height=\"4800\"",
    ];
    let path = ElasticNet::new(0.1).fit(&problem.data().with_names(names).unwrap()).unwrap();
    let figure = Figure::parse(&PathPlot::new(&path).title("<b>\u{7}</b>").to_svg().unwrap());
    figure.assert_labels_apart();
    let has = |wanted: &str| figure.texts.iter().any(|text| text.text == wanted);
    assert!(has(names[0]) && has(names[2]) && has(names[4]) && has("<b>\u{fffd}</b>"));
    let cut = figure.labels().into_iter().find(|label| label.text.starts_with("WW")).unwrap();
    assert!(cut.text.contains('…') && cut.x + cut.size * cut.text.chars().count() as f64 <= 720.0);
}

#[test]
fn degenerate_and_extreme_paths_draw() {
    for (unit, p) in [(0.0, 3), (1.0, 1), (1e-12, 3), (1e12, 3), (1e140, 60)] {
        let mut problem = Problem::draw(Design::Chain, 20, p, 1);
        problem.y *= unit;
        let path = ElasticNet::new(0.1).fit(&problem.data()).unwrap();
        for (axis, log) in [
            (Axis::Fraction, false),
            (Axis::Penalty, true),
            (Axis::Norm, false),
            (Axis::Step, true),
        ] {
            let figure = Figure::parse(
                &PathPlot::new(&path)
                    .axis(axis)
                    .log(log)
                    .labels(99)
                    .size(320, 240)
                    .to_svg()
                    .unwrap(),
            );
            figure.assert_labels_apart();
            let ticks: std::collections::BTreeSet<_> = figure
                .texts
                .iter()
                .filter(|text| text.anchor == "end")
                .map(|text| &text.text)
                .collect();
            let heights = figure
                .with_width(NAMED)
                .into_iter()
                .flat_map(|line| &line.points)
                .map(|point| point.1);
            let spread =
                heights.clone().fold(0.0, f64::max) - heights.fold(f64::INFINITY, f64::min);
            assert!(!ticks.is_empty() && (unit == 0.0 || spread > 40.0), "{unit} by {axis:?}");
        }
        Figure::parse(
            &CvPlot::new(&CrossValidation::default().run(&problem.data()).unwrap())
                .size(320, 240)
                .to_svg()
                .unwrap(),
        );
    }
}

#[test]
fn bad_settings_are_refused() {
    let plot = || PathPlot::new(&lasso());
    let bad = [
        plot().size(10, 480),
        plot().zoom(f64::NAN, 1.0),
        plot().zoom(2.0, 3.0),
        plot().zoom(0.0, 1.0).log(true),
        plot().highlight(["bim"]),
        plot().mark(At::Fraction(7.0)),
    ];
    assert!(bad.iter().all(|plot| plot.to_svg().is_err()));
    assert!(SideBySide::new([]).to_svg().is_err());
    let tuned = CrossValidation::default().run(&larsen::diabetes()).unwrap();
    assert!(CvPlot::new(&tuned).zoom(2.0, 3.0).to_svg().is_err());
}

#[test]
fn cross_validation_marks_both_choices_where_they_can_be_seen() {
    let tuned = CrossValidation::default().run(&larsen::diabetes()).unwrap();
    let figure = Figure::parse(&CvPlot::new(&tuned).to_svg().unwrap());
    let (across, up) = (figure.scale(false), figure.scale(true));
    for choice in [tuned.best(), tuned.one_se()] {
        let (x, y) = (across(choice.s), up(choice.error));
        assert!(figure.dots.iter().any(|dot| (dot.0 - x).hypot(dot.1 - y) < 0.3));
        assert!(figure.with_width(2.4)[0].passes(x, y, 0.3));
    }
    assert!(up(tuned.best().error) - up(tuned.one_se().error) > 10.0);
    assert_eq!(figure.texts.iter().filter(|text| text.text.starts_with("λ₂ = ")).count(), 6);
}

#[test]
fn panels_share_colours_and_the_coefficient_axis() {
    let net = ElasticNet::new(1.0).fit(&larsen::diabetes()).unwrap();
    let plots =
        [PathPlot::new(&lasso()).highlight(["bmi", "tc"]), PathPlot::new(&net).highlight(["tc"])];
    let figure = Figure::parse(&SideBySide::new(plots).to_svg().unwrap());
    let lines = figure.with_width(NAMED);
    assert!(
        lines.len() == 3
            && lines[0].color == lines[2].color
            && lines[0].points[0].1 == lines[2].points[0].1
    );
}

#[test]
fn colours_go_by_name_where_panels_have_different_columns() {
    let data = larsen::diabetes();
    let x = data.x();
    let fewer = larsen::Dataset::new(x.columns_range(1..), data.y()).unwrap();
    let fewer = fewer.with_names(data.names()[1..].to_vec()).unwrap();
    let paths = [lasso(), ElasticNet::new(0.0).fit(&fewer).unwrap()];
    let plots = paths.map(|path| PathPlot::new(&path).highlight(["bmi"]));
    let figure = Figure::parse(&SideBySide::new(plots).to_svg().unwrap());
    assert!(matches!(&figure.with_width(NAMED)[..], [a, b] if a.color == b.color));
}

#[test]
fn a_zoom_leaves_a_jump_where_it_is() {
    let net = ElasticNet::new(0.0).penalty(Penalty::Lq(0.5)).penalties([20000.0, 5000.0, 500.0]);
    let path = net.fit(&larsen::diabetes()).unwrap();
    // The second jump is at 1,581, halfway on the logarithmic axis.
    for (zoom, share) in [((1000.0, 2500.0), Some(0.5)), ((2000.0, 4000.0), None)] {
        let plot = PathPlot::new(&path).zoom(zoom.0, zoom.1).highlight(["bmi"]);
        let figure = Figure::parse(&plot.to_svg().unwrap());
        let (points, [left, _, right, _]) = (&figure.with_width(NAMED)[0].points, figure.frame);
        let jump = points.windows(2).find(|pair| pair[0].1 != pair[1].1);
        let found = jump.map(|pair| ((pair[0].0 - left) / (right - left) * 100.0).round() / 100.0);
        assert_eq!((points[0].0, found, points[points.len() - 1].0), (left, share, right));
    }
}

#[test]
fn no_two_named_lines_look_alike() {
    let path = ElasticNet::new(0.1).fit(&Problem::draw(Design::Chain, 60, 30, 1).data()).unwrap();
    let figure = Figure::parse(&PathPlot::new(&path).labels(30).to_svg().unwrap());
    let looks: std::collections::BTreeSet<_> =
        figure.with_width(NAMED).iter().map(|line| (&line.color, &line.dashes)).collect();
    assert_eq!(looks.len(), 30);
}

#[test]
fn a_marked_model_in_a_crowd_is_named_at_the_mark_and_counted_as_the_knots_are() {
    let problem = Problem::draw(Design::Spectra, 40, 200, 2);
    let path = ElasticNet::new(0.0).penalty_factor("x7", 0.0).fit(&problem.data()).unwrap();
    let knot = path.knots().find(|knot| knot.fraction > 0.3 && !knot.entered.is_empty()).unwrap();
    let (at, model) = (At::Step(knot.step as f64), path.at(At::Step(knot.step as f64)).unwrap());
    let figure = Figure::parse(&PathPlot::new(&path).mark(at).to_svg().unwrap());
    let mark = figure.with_width(MARK)[0].points[0].0;
    let named: Vec<&Text> = figure
        .texts
        .iter()
        .filter(|text| model.coefficient(&text.text).is_ok_and(|beta| beta != 0.0))
        .collect();
    assert!(named.len() == 12 && named.iter().all(|text| text.x > mark && text.x < mark + 30.0));
    assert!(
        figure
            .texts
            .iter()
            .any(|text| text.text.ends_with(&format!(", {} variables", knot.variables)))
    );
}

#[test]
fn coefficients_stand_at_their_wavelengths_or_else_in_their_order() {
    let problem = Problem::draw(Design::Chain, 40, 50, 3);
    let wavelengths = |j: usize| if j == 0 { "age".into() } else { format!("nm{}", 2500 - 20 * j) };
    let probes = |j: usize| format!("probe{}", j * 7 % 50);
    let cases: [(Vec<String>, _, _); 2] = [
        ((0..50).map(wavelengths).collect(), (2500.0, -20.0), "Position (nm)"),
        ((0..50).map(probes).collect(), (1.0, 1.0), "Column"),
    ];
    for (names, (first, spacing), title) in cases {
        let position = |j: usize| first + spacing * j as f64;
        let net = ElasticNet::new(0.0).penalty_factor(&names[0], f64::INFINITY);
        let model = net
            .fit(&problem.data().with_names(names).unwrap())
            .unwrap()
            .at(At::Variables(6))
            .unwrap();
        let figure =
            Figure::parse(&CoefficientPlot::new(&model).scale(Scale::Original).to_svg().unwrap());
        let (x, y) = (figure.scale(false), figure.scale(true));
        let is_drawn = |j: usize| {
            figure
                .dots
                .iter()
                .any(|dot| (dot.0 - x(position(j))).hypot(dot.1 - y(model.coefficients()[j])) < 0.5)
        };
        assert!(figure.dots.len() == 6 && model.selected().all(is_drawn));
        assert!(figure.texts.iter().any(|text| text.text == title));
        let pruned = Figure::parse(&CoefficientPlot::new(&model.pruned()).to_svg().unwrap());
        assert!(pruned.texts.iter().any(|text| text.text == title));
    }
}

#[test]
fn predictions_and_frequencies_are_where_they_say() {
    let (observed, predicted) = ([1.0, 4.0, 9.0], [2.0, 3.0, 7.0]);
    let figure = Figure::parse(
        &PredictionPlot::new(&observed, &predicted).unwrap().response("<y>").to_svg().unwrap(),
    );
    let (x, y) = (figure.scale(false), figure.scale(true));
    assert!((0..3).all(|i| {
        (figure.dots[i].0 - x(predicted[i])).hypot(figure.dots[i].1 - y(observed[i])) < 0.5
    }));
    assert!(figure.texts.iter().any(|text| text.text == "Observed <y>"));

    let found = StabilitySelection::default().run(&larsen::diabetes()).unwrap();
    let figure = Figure::parse(&StabilityPlot::new(&found).to_svg().unwrap());
    assert!(
        (figure.with_width(1.1)[0].points[0].0 - figure.scale(false)(found.threshold)).abs() < 0.3
    );
    let names = figure.texts.iter().filter(|text| text.anchor == "end").map(|text| &text.text);
    assert!(names.eq(found.ranking().into_iter().map(|j| &found.terms[j])));
}

#[test]
fn curves_side_by_side_each_explain_their_one_band() {
    let all = [0.0, 0.1]
        .map(|lambda2| CrossValidation::new([lambda2, 50.0]).run(&larsen::diabetes()).unwrap());
    for size in [(1080, 380), (640, 240)] {
        let svg =
            SideBySide::curves(all.iter().map(CvPlot::new)).size(size.0, size.1).to_svg().unwrap();
        let count = |words: &str| {
            Figure::parse(&svg).texts.iter().filter(|text| text.text.starts_with(words)).count()
        };
        assert_eq!(["± 1 SE", "Minimum + 1 SE", "Variables in the model"].map(count), [2; 3]);
        // Each has its band, and the key to it.
        assert_eq!(svg.matches("<polygon").count(), 4);
    }
}

/// Rounding differs between processors, and with it which points and faint lines are dropped, so
/// this compares the figures as drawn, not byte by byte.
#[test]
fn the_gallery_is_up_to_date() {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("paths");
    let figures = crate::figures::all().unwrap();
    assert_eq!(
        folder
            .read_dir()
            .unwrap()
            .filter(|entry| entry.as_ref().unwrap().path().extension().is_some_and(|e| e == "svg"))
            .count(),
        figures.len()
    );
    for (name, svg) in figures {
        let (kept, fresh) = (
            Figure::parse(&std::fs::read_to_string(folder.join(name)).unwrap()),
            Figure::parse(&svg),
        );
        let stale =
            format!("paths/{name} is out of date; run `cargo run --release --example gallery`");
        let near = |a: f64, b: f64| (a - b).abs() < 0.25;
        let same_text = |(a, b): (&Text, &Text)| {
            a.text == b.text && near(a.x, b.x) && near(a.y, b.y) && a.size == b.size
        };
        assert!(
            kept.texts.len() == fresh.texts.len()
                && kept.texts.iter().zip(&fresh.texts).all(same_text),
            "{stale}"
        );
        let [old, new] = [&kept, &fresh].map(|figure| {
            figure.lines.iter().filter(|line| line.color != RECEDING).collect::<Vec<_>>()
        });
        let same_line = |(a, b): (&&Line, &&Line)| {
            a.color == b.color
                && a.width == b.width
                && a.points.iter().all(|&(x, y)| b.passes(x, y, 0.3))
        };
        assert!(
            old.len() == new.len()
                && old.iter().zip(&new).all(same_line)
                && kept.dots.len() == fresh.dots.len(),
            "{stale}"
        );
        assert!(kept.lines.len().abs_diff(fresh.lines.len()) <= kept.lines.len() / 50, "{stale}");
    }
}
