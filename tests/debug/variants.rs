use std::hint::black_box;

enum Shape {
    Dot,
    Circle { radius: u32 },
    Frame { width: i16, height: i16 },
}

struct Scene {
    name: &'static str,
    shapes: [Shape; 3],
    limit: Option<char>,
}

#[inline(never)]
fn stop(value: u32) -> u32 {
    black_box(value) // @stop
}

#[inline(always)]
fn size(shape: &Shape) -> u32 {
    match *shape {
        Shape::Dot => 0,
        Shape::Circle { radius } => stop(radius) + 1, // @size
        Shape::Frame { width, height } => (width + height) as u32,
    }
}

#[inline(never)]
fn measure(scene: &Scene, index: usize) -> u32 {
    let found = size(&scene.shapes[index]); // @measure
    black_box((scene.name, scene.limit, index));
    found
}

fn main() {
    let shapes = [Shape::Dot, Shape::Circle { radius: 5 }, Shape::Frame { width: -3, height: 4 }];
    let scene = Scene { name: "demo", shapes, limit: None };
    std::process::exit(measure(black_box(&scene), black_box(1)) as i32 - 6);
}
