//! The skirmish, as the page's script sees it. All places are in pixels of the floor plan.
//!
//! Each way to start makes a new [`Game`], so a bad file leaves the running one as it was.

mod launch;
mod playback;
mod scene;
mod shots;

use std::time::Duration;

use nextthink::prelude::*;
use nextthink_workloads::skirmish::plan::FloorPlan;
use wasm_bindgen::prelude::*;

use playback::Playback;
use scene::Scene;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    fn log_error(message: &str);
}

/// A panic aborts, and would leave no message.
#[wasm_bindgen(start)]
fn log_panics() {
    std::panic::set_hook(Box::new(|panic| log_error(&panic.to_string())));
}

#[wasm_bindgen]
pub struct Game {
    playback: Playback,
    scene: Scene,
    selected: Option<Entity>,
}

#[wasm_bindgen]
impl Game {
    pub fn on_made_up_map(soldiers: u32, seed: u32) -> Result<Self, JsError> {
        Self::new(launch::on_made_up_map(soldiers, seed.into())?)
    }

    pub fn on_map(name: &str, file: &[u8], soldiers: u32, seed: u32) -> Result<Self, JsError> {
        Self::new(launch::on_map(name, file, soldiers, seed.into())?)
    }

    pub fn from_save(file: &[u8]) -> Result<Self, JsError> {
        Self::new(launch::from_save(file)?)
    }

    fn new(sim: Simulation) -> Result<Self, JsError> {
        let plan = FloorPlan::of(sim.snapshot()).ok_or(JsError::new("the save has no level"))?;
        let mut game =
            Self { playback: Playback::new(sim)?, scene: Scene::new(plan), selected: None };
        game.advance(0.0)?;
        Ok(game)
    }

    /// Runs the ticks that are due, and samples the log for drawing. Returns how many ran.
    pub fn advance(&mut self, milliseconds: f64) -> Result<u32, JsError> {
        let ticks = self.playback.advance(Duration::try_from_secs_f64(milliseconds / 1000.0)?)?;
        self.scene.sample(self.playback.shown(), self.playback.moment())?;
        Ok(ticks)
    }

    pub fn is_paused(&self) -> bool {
        self.playback.pacer.is_paused()
    }

    pub fn set_paused(&mut self, is_paused: bool) {
        if is_paused { self.playback.pacer.pause() } else { self.playback.pacer.resume() }
    }

    pub fn set_speed(&mut self, speed: f64) -> Result<(), JsError> {
        Ok(self.playback.pacer.set_scale(speed)?)
    }

    /// Pauses, and makes one tick due.
    pub fn step(&mut self) {
        self.playback.pacer.pause();
        self.playback.pacer.step();
    }

    pub fn rewind(&mut self, tick: f64) {
        self.playback.rewind(Tick(tick as u64));
    }

    /// The oldest tick kept, the one shown and the newest.
    pub fn ticks(&self) -> Vec<f64> {
        self.playback.ticks().map(|tick| tick.0 as f64).into()
    }

    pub fn state_hash(&self) -> Result<String, JsError> {
        Ok(format!("{:016x}", self.playback.shown().state_hash()?))
    }

    pub fn save(&self) -> Result<Vec<u8>, JsError> {
        let mut file = Vec::new();
        self.playback.shown().save(&mut file)?;
        Ok(file)
    }

    pub fn floor_width(&self) -> i32 {
        self.scene.plan.canvas.size().x
    }

    /// Red, green, blue and alpha, row by row.
    pub fn floor_pixels(&self) -> Vec<u8> {
        let rgb = self.scene.plan.canvas.to_rgb();
        rgb.as_chunks().0.iter().flat_map(|&[r, g, b]| [r, g, b, u8::MAX]).collect()
    }

    pub fn soldier_radius(&self) -> f32 {
        self.scene.plan.soldier_width / 2.0 * self.scene.plan.canvas.scale()
    }

    /// For each: x, y, team, and the share of its health that is left.
    pub fn soldiers(&self) -> Vec<f32> {
        let soldiers = self.scene.soldiers(self.playback.shown());
        soldiers.flat_map(|it| [it.at.x, it.at.y, it.team.into(), it.health]).collect()
    }

    /// For each: x and y of both ends, the shooter's team, its age from 0 to 1, and 1 if it killed.
    pub fn shots(&self) -> Vec<f32> {
        let shots = self.playback.shots.visible_at(self.playback.moment());
        let rows = shots.map(|(shot, age)| {
            let [from, to] = [shot.from, shot.to].map(|it| self.scene.locate(it));
            [from.x, from.y, to.x, to.y, shot.team.into(), age, shot.is_fatal.into()]
        });
        rows.flatten().collect()
    }

    /// Selects the soldier that is drawn nearest to a point, or nobody if none is within reach.
    pub fn select(&mut self, x: f32, y: f32, reach: f32) {
        self.selected = self.scene.pick(self.playback.shown(), [x, y].into(), reach);
    }

    pub fn selected_name(&self) -> Option<String> {
        self.selected.map(|entity| entity.to_string())
    }

    /// Nothing if the selected soldier is not alive in the tick shown.
    pub fn selected_json(&self) -> Option<String> {
        self.playback.shown().entity_to_json(self.selected?)
    }

    /// x and y of the selected soldier and then of its target, as far as there are such.
    pub fn selected_places(&self) -> Vec<f32> {
        let places = self.selected.map(|it| self.scene.aim_of(self.playback.shown(), it));
        places.into_iter().flatten().flat_map(|it| it.to_array()).collect()
    }
}
