//! Watches a compilation, and names what it shows.

use std::sync::Mutex;

use clap::Args;
use codegen::{Event, Graph, Observer};
use dag_core::NodeId;
use dag_core::id::RuleId;
use dag_core::op::Op;
use dag_core::tables::Tables;
use isel::{Compiled, Options, Target};

use crate::input::Input;
use crate::report::{Failure, Outcome};

pub fn compile(
    input: &Input,
    target: &Target,
    options: &Options,
    observer: impl FnMut(Event) + Send,
) -> Outcome<Compiled> {
    shared(observer, |observer| {
        Ok(isel::__private::compile_whole_graphs(&input.text, target, options, observer)?)
    })
}

/// Runs a compilation with an observer in the form that the code generator takes.
pub fn shared<T>(observer: impl FnMut(Event) + Send, compile: impl FnOnce(Observer) -> T) -> T {
    let observer = Mutex::new(observer);
    let locked = |event: Event| {
        let mut observer = observer.lock().expect("a panic ends the command");
        (*observer)(event);
    };
    compile(&locked)
}

#[derive(Args)]
pub struct Focus {
    /// Only this function
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Only the block with this number
    #[arg(long, value_name = "N")]
    block: Option<u32>,
}

impl Focus {
    /// Compiles the module, and shows `observer` the blocks in focus, each with its title.
    pub fn watch(
        &self,
        input: &Input,
        target: &Target,
        options: &Options,
        mut observer: impl FnMut(&str, Graph, dag_core::Progress) + Send,
    ) -> Outcome {
        let (mut function, mut is_wanted, mut was_seen) = (String::new(), false, false);
        compile(input, target, options, |event| match event {
            Event::Function(name) => {
                function = name.escape_debug().to_string();
                is_wanted = self.function.as_deref().is_none_or(|wanted| wanted == name);
            }
            Event::Graph(graph, progress)
                if is_wanted && self.block.is_none_or(|block| block == graph.block().0) =>
            {
                was_seen = true;
                observer(&format!("{function}, block {}", graph.block().0), graph, progress);
            }
            _ => {}
        })?;
        let block = self.block.map_or("a graph".into(), |block| format!("a graph for block {block}"));
        let message = match &self.function {
            _ if was_seen => return Ok(()),
            Some(name) => format!("`{}` has no function `{}` with {block}", input.name, name.escape_debug()),
            None => format!("`{}` has no function with {block}", input.name),
        };
        Err(Failure::input(message))
    }
}

/// A node's operation and payload, such as `symbol @puts`.
pub fn head(graph: Graph, id: NodeId) -> String {
    let (node, description) = (&graph.dag[id], graph.description);
    let text = graph.dag.head(id, Some(description)).to_string();
    let is_symbol = matches!(node.op(), Op::Symbol | Op::TlsSymbol);
    match is_symbol.then(|| graph.symbol_name(node.symbol())).flatten() {
        Some(name) => text.replacen(&format!("#{}", node.tag()), &format!("@{}", name.escape_debug()), 1),
        None => text,
    }
}

/// A node's name and result types, such as `t2: i32, EFLAGS`.
pub fn results(graph: Graph, id: NodeId) -> String {
    let types = graph.dag.result_types(id).filter(|&ty| ty != dag_core::ty::Ty::VOID);
    let names: Vec<String> = types
        .map(|ty| ty.as_state().map_or_else(|| ty.to_string(), |state| graph.description[state].name.clone()))
        .collect();
    format!("{:?}{}{}", id.value(), if names.is_empty() { "" } else { ": " }, names.join(", "))
}

/// Such as `t2: i32 = add t0, t1`.
pub fn node_line(graph: Graph, id: NodeId) -> String {
    let operands: Vec<String> =
        graph.dag.operands(id).iter().map(|operand| format!(" {operand:?}")).collect();
    format!("{} = {}{}", results(graph, id), head(graph, id), operands.join(","))
}

/// Such as `ADDu (mips/integer.isel:12)`.
pub fn rule_name(tables: &Tables, rule: RuleId) -> String {
    let rule = &tables.rules[rule.index()];
    format!("{} ({}:{})", rule.name, tables.files[usize::from(rule.file)], rule.line)
}
