//! `isel graph`

use std::collections::HashMap;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use codegen::Graph;
use dag_core::graph::{Epoch, Role};
use dag_core::{Dag, NodeId, Progress, Stage};

use crate::input::Input;
use crate::observe::{self, Focus};
use crate::report::{Outcome, Reporter};
use crate::settings::Settings;
use crate::{output, overwrite};

const CHAIN_STYLE: &str = "style=dashed, color=\"#1f63c6\", arrowhead=empty";
const GLUE_STYLE: &str = "penwidth=2.5, color=\"#c62828\"";

#[derive(Args)]
pub struct Arguments {
    /// LLVM IR text, or - for standard input
    #[arg(value_name = "IN.ll")]
    input: PathBuf,
    /// Where the graphs go [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The last phase to have run
    #[arg(long, value_name = "PHASE", default_value = "build")]
    after: Phase,
    /// A line for each node, or a picture for Graphviz
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    format: Format,
    #[command(flatten)]
    focus: Focus,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Clone, Copy, ValueEnum)]
enum Phase {
    Build,
    Combine,
    Lower,
    CombineLate,
    Select,
    Schedule,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Dot,
}

pub fn run(arguments: &Arguments, reporter: &Reporter) -> Outcome {
    let input = Input::read(&arguments.input)?;
    let (target, options) =
        (arguments.settings.target(&input, reporter)?, arguments.settings.options(&input));
    overwrite::spare_module_and_target(arguments.output.as_deref(), &arguments.input, &target)?;
    let wanted = match arguments.after {
        Phase::Build => Stage::Build,
        Phase::Combine => Stage::Combine,
        Phase::Lower => Stage::Lower,
        Phase::CombineLate => Stage::CombineLate,
        Phase::Select => Stage::Select,
        Phase::Schedule => Stage::Schedule,
    };
    let mut blocks: Vec<String> = Vec::new();
    let outcome = arguments.focus.watch(&input, &target, &options, |title, graph, progress| match progress {
        Progress::Ended(stage, schedule) if stage == wanted => {
            let listing = Listing { graph, nodes: in_order(graph.dag, schedule), chains: chains(graph.dag) };
            let number = blocks.len();
            blocks.push(if arguments.format == Format::Dot {
                listing.dot(title, number)
            } else {
                listing.text(title)
            });
        }
        _ => {}
    });
    // The graph of a block that can't be compiled is the one most worth seeing.
    if !blocks.is_empty() {
        let text = match arguments.format {
            Format::Text => blocks.join("\n"),
            Format::Dot => format!(
                "digraph {{\n  rankdir=BT; ranksep=0.35; fontname=monospace;\n  \
                 node [shape=box, style=rounded, fontname=monospace, fontsize=11];\n  \
                 edge [fontname=monospace, fontsize=9];\n{}}}\n",
                blocks.concat()
            ),
        };
        output::write(arguments.output.as_deref(), text)?;
    }
    outcome
}

/// The schedule if there is one, or else the order of the source, with each operand before its first user.
fn in_order(dag: &Dag, schedule: &[NodeId]) -> Vec<NodeId> {
    let mut starts = schedule.to_vec();
    if starts.is_empty() {
        starts.extend(dag.nodes());
        starts.sort_by_key(|&id| dag[id].position().order);
    }
    let (mut order, mut is_met) = (Vec::new(), vec![false; dag.len()]);
    let mut work: Vec<(NodeId, bool)> = starts.into_iter().rev().map(|id| (id, false)).collect();
    while let Some((id, is_ready)) = work.pop() {
        if is_ready {
            order.push(id);
        } else if !std::mem::replace(&mut is_met[id.index()], true) {
            work.push((id, true));
            work.extend(dag.operands(id).iter().rev().map(|operand| (operand.node(), false)));
        }
    }
    order
}

/// What each node must follow without using it. A read follows the last effect; an effect follows the reads since
/// the last effect, or else that effect.
fn chains(dag: &Dag) -> HashMap<NodeId, Vec<NodeId>> {
    let mut reads: HashMap<Epoch, Vec<NodeId>> = HashMap::new();
    for id in dag.nodes().filter(|&id| dag[id].role() == Role::Reads) {
        reads.entry(dag[id].position().epoch).or_default().push(id);
    }
    let mut chains: HashMap<NodeId, Vec<NodeId>> = HashMap::new();
    let (mut last, mut pending): (Vec<NodeId>, Vec<NodeId>) = Default::default();
    for (epoch, effect) in dag.epochs() {
        if let Some(reads) = reads.remove(&epoch) {
            chains.extend(reads.iter().map(|&read| (read, last.clone())));
            pending.extend(reads);
        }
        if let Some(effect) = effect {
            let before = std::mem::replace(&mut last, vec![effect]);
            chains.insert(effect, if pending.is_empty() { before } else { std::mem::take(&mut pending) });
        }
    }
    chains
}

struct Listing<'a> {
    graph: Graph<'a>,
    nodes: Vec<NodeId>,
    chains: HashMap<NodeId, Vec<NodeId>>,
}

impl Listing<'_> {
    fn text(&self, title: &str) -> String {
        let (dag, mut text) = (self.graph.dag, format!("{title}\n"));
        for &id in &self.nodes {
            text += &format!("  {}", observe::node_line(self.graph, id));
            for earlier in self.chains.get(&id).into_iter().flatten() {
                text += &format!("  (after {:?})", earlier.value());
            }
            for state in dag.operands(id).iter().filter(|&&operand| dag.ty(operand).as_state().is_some()) {
                text += &format!("  (glued to {:?})", state.node().value());
            }
            text.push('\n');
        }
        text
    }

    fn dot(&self, title: &str, number: usize) -> String {
        let (dag, name) = (self.graph.dag, |id: NodeId| format!("b{number}_t{}", id.0));
        let mut text =
            format!("  subgraph cluster_{number} {{\n    label=\"{}\"; color=gray;\n", escaped(title));
        for &id in &self.nodes {
            let (head, results) = (observe::head(self.graph, id), observe::results(self.graph, id));
            let fill = if dag[id].role() == Role::Effect {
                ", style=\"rounded,filled\", fillcolor=\"#e3edfb\""
            } else {
                ""
            };
            text +=
                &format!("    {} [label=\"{}\\n{}\"{fill}];\n", name(id), escaped(&head), escaped(&results));
            for (position, &operand) in dag.operands(id).iter().enumerate() {
                let mut attributes: Vec<String> = Vec::new();
                attributes.extend((dag.operands(id).len() > 1).then(|| format!("label=\" {position}\"")));
                attributes
                    .extend((operand.result() > 0).then(|| format!("headlabel=\".{} \"", operand.result())));
                attributes.extend(dag.ty(operand).as_state().map(|_| GLUE_STYLE.to_owned()));
                text +=
                    &format!("    {} -> {} [{}];\n", name(id), name(operand.node()), attributes.join(", "));
            }
            for &earlier in self.chains.get(&id).into_iter().flatten() {
                text += &format!("    {} -> {} [{CHAIN_STYLE}];\n", name(id), name(earlier));
            }
        }
        text + "  }\n"
    }
}

/// Graphviz reads both escapes and HTML entities inside quotes.
fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
