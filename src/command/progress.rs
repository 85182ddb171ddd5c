//! Shows that long work goes on. It draws only at a terminal, and leaves nothing there.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub fn bar(title: &str, steps: usize) -> ProgressBar {
    styled(ProgressBar::new(steps as u64), title, "{prefix} {wide_bar} {pos}/{len}")
}

/// For work whose steps aren't counted.
pub fn clock(title: &str) -> ProgressBar {
    let clock = styled(ProgressBar::no_length(), title, "{prefix} {spinner} {elapsed}");
    clock.enable_steady_tick(Duration::from_millis(100));
    clock
}

fn styled(bar: ProgressBar, title: &str, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    bar.with_style(style).with_prefix(title.to_owned()).with_finish(ProgressFinish::AndClear)
}
