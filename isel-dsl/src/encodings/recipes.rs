//! Has a recipe written for each shape of operands that selection can give an instruction.

use assembly::recipe::RecipeWriter;
use assembly::set::Recipes;
use dag_core::id::InstId;

use super::Subject;
use super::operands::{self, Placement, Position};

pub fn write(Subject { isa, rules, .. }: &Subject) -> Recipes {
    let (mut writer, placements) = (RecipeWriter::new(isa), operands::placements(rules));
    for id in (0..isa.description.insts.len()).map(InstId::new) {
        let all = with_relocations(operands::shapes(isa, id), &placements);
        let all = all.iter().map(|positions| positions.iter().map(|it| (it.param, it.shape)).collect());
        writer.add(id, &Vec::from_iter(all));
    }
    writer.finish()
}

fn with_relocations<'d>(mut all: Vec<Vec<Position<'d>>>, placements: &[Placement]) -> Vec<Vec<Position<'d>>> {
    let relocated = all.iter().flat_map(|positions| placements.iter().filter_map(|it| it.apply(positions)));
    all.extend(Vec::from_iter(relocated));
    all
}
