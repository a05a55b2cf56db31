//! Pixels over a rectangle of the world.

use nextthink::glam::{IVec2, Vec2, Vec3};

/// Red, green and blue, from 0 to 255.
pub type Colour = Vec3;

/// What is solid.
pub const BACKGROUND: Colour = Colour::new(30.0, 32.0, 38.0);
pub const FLOOR: Colour = Colour::new(226.0, 221.0, 208.0);
pub const WATER: Colour = Colour::new(112.0, 178.0, 176.0);

/// A picture that knows where in the world it lies.
pub struct Canvas {
    size: IVec2,
    /// The point of the world at the top left corner.
    corner: Vec2,
    /// From one pixel to the next, across and down.
    step: Vec2,
    pixels: Vec<Colour>,
}

impl Canvas {
    /// Covers the world from `top_left` to `bottom_right`, with `scale` pixels to the unit.
    pub fn new(top_left: Vec2, bottom_right: Vec2, scale: f32) -> Self {
        let span = bottom_right - top_left;
        let size = (span.abs() * scale).round().as_ivec2().max(IVec2::ONE);
        let pixels = vec![BACKGROUND; size.element_product() as usize];
        Self { size, corner: top_left, step: span.signum() / scale, pixels }
    }

    /// In pixels.
    pub fn size(&self) -> IVec2 {
        self.size
    }

    /// The width times the height.
    pub fn pixel_count(&self) -> usize {
        self.pixels.len()
    }

    /// In pixels to the unit.
    pub fn scale(&self) -> f32 {
        self.step.x.abs().recip()
    }

    /// The point of the world in the middle of each pixel, row by row.
    pub fn points(&self) -> impl Iterator<Item = Vec2> + use<> {
        let &Self { size, corner, step, .. } = self;
        let pixels = (0..size.y).flat_map(move |y| (0..size.x).map(move |x| IVec2::new(x, y)));
        pixels.map(move |pixel| corner + (pixel.as_vec2() + 0.5) * step)
    }

    /// Takes colours in the order of [`points`](Self::points).
    pub fn fill(&mut self, colours: impl Iterator<Item = Colour>) {
        self.pixels.iter_mut().zip(colours).for_each(|(pixel, colour)| *pixel = colour);
    }

    /// A disc with a soft edge, around a point of the world. The radius is in pixels.
    pub fn dot(&mut self, point: Vec2, radius: f32, colour: Colour) {
        let centre = self.locate(point) - 0.5;
        let min = (centre - radius).floor().as_ivec2().max(IVec2::ZERO);
        let max = (centre + radius).ceil().as_ivec2().min(self.size - 1);
        for y in min.y..=max.y {
            for x in min.x..=max.x {
                let cover = radius + 0.5 - centre.distance(IVec2::new(x, y).as_vec2());
                let pixel = &mut self.pixels[(y * self.size.x + x) as usize];
                *pixel = pixel.lerp(colour, cover.clamp(0.0, 1.0));
            }
        }
    }

    /// Where a point of the world is, in pixels from the top left corner.
    pub fn locate(&self, point: Vec2) -> Vec2 {
        (point - self.corner) / self.step
    }

    /// Red, green and blue for each pixel, row by row.
    pub fn to_rgb(&self) -> Vec<u8> {
        self.pixels.iter().flat_map(|pixel| pixel.round().as_u8vec3().to_array()).collect()
    }
}
