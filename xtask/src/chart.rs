//! Draws compile speed against the run time of the code, as SVG.

pub struct Point {
    pub label: String,
    pub ours: bool,
    pub speed: f64,
    pub run_time: f64,
}

const PANEL: f64 = 400.0;
const LEFT: f64 = 55.0;
const RIGHT: f64 = 380.0;
const TOP: f64 = 35.0;
const BOTTOM: f64 = 245.0;

/// One panel for each machine, side by side.
pub fn draw(panels: &[(&str, Vec<Point>)]) -> String {
    let width = PANEL * panels.len() as f64;
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="290" font-family="sans-serif" font-size="12">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
    ];
    for (index, (name, points)) in panels.iter().enumerate() {
        parts.push(format!(r#"<g transform="translate({} 0)" text-anchor="middle">"#, PANEL * index as f64));
        parts.extend(panel(name, points));
        parts.push("</g>".to_owned());
    }
    parts.join("\n") + "\n</svg>\n"
}

fn panel(name: &str, points: &[Point]) -> Vec<String> {
    let doublings = points.iter().map(|point| point.speed.log2()).fold(1.0, f64::max).ceil();
    let slowest = points.iter().map(|point| point.run_time + 0.2).fold(1.0, f64::max).ceil();
    let x = |speed: f64| LEFT + (RIGHT - LEFT) * (speed.log2() + 0.5) / (doublings + 1.0);
    let y = |run_time: f64| BOTTOM - (BOTTOM - TOP) * run_time / slowest;
    let text = |x: f64, y: f64, words: &str| format!(r#"<text x="{x:.0}" y="{y:.0}">{words}</text>"#);
    let middle = (LEFT + RIGHT) / 2.0;
    let mut parts = vec![
        format!(r#"<text x="{middle}" y="20" font-weight="bold">{name}</text>"#),
        text(middle, BOTTOM + 36.0, "compile speed, times llc -O2's (right is better)"),
        format!(
            r#"<g transform="rotate(-90)">{}</g>"#,
            text(-(TOP + BOTTOM) / 2.0, 20.0, "run time (lower is better)")
        ),
    ];
    for speed in (0..=doublings as u32).map(|power| f64::from(1 << power)) {
        parts.push(format!(r##"<path d="M{:.0} {TOP}V{BOTTOM}" stroke="#ddd"/>"##, x(speed)));
        parts.push(text(x(speed), BOTTOM + 16.0, &speed.to_string()));
    }
    for run_time in (0..=slowest as u32).map(f64::from) {
        parts.push(format!(r##"<path d="M{LEFT} {:.0}H{RIGHT}" stroke="#ddd"/>"##, y(run_time)));
        parts.push(text(LEFT - 12.0, y(run_time) + 4.0, &run_time.to_string()));
    }
    for point in points {
        let (x, y) = (x(point.speed), y(point.run_time));
        let colour = if point.ours { "#c2410c" } else { "#475569" };
        parts.push(format!(r#"<circle cx="{x:.0}" cy="{y:.0}" r="5" fill="{colour}"/>"#));
        // The two levels of one compiler may lie close together, and the better code is the lower.
        let offset = if point.label.ends_with("-O2") { 18.0 } else { -10.0 };
        parts.push(text(x, y + offset, &point.label));
    }
    parts
}
