//! A mod that makes every bullet fatal, with a kind of damage that the base game has never heard of.

use nextthink::prelude::*;

mod base {
    use nextthink::prelude::*;

    open_enum!(
        pub enum Harm {
            Bullet,
            Fire,
        }
    );

    #[derive(Component, Clone)]
    pub struct Health(pub i32);
    #[derive(Message, Clone)]
    pub struct Damage(pub i32, pub Open<Harm>);
    #[derive(Message, Clone)]
    pub struct Died(pub Open<Harm>);

    class!(pub Soldier { Health(100) });

    fn hurt(cx: &mut Think, &Damage(amount, harm): &Damage, health: &mut Health) {
        health.0 -= amount;
        if health.0 <= 0 {
            cx.emit(Died(harm));
            cx.despawn();
        }
    }

    pub fn module() -> Module {
        Module::new("base", 1, |game| game.variants::<Harm>().class::<Soldier>().on_message(hurt))
    }
}

mod instagib {
    use nextthink::prelude::*;

    use crate::base::{Damage, Harm, Health};

    open_enum!(enum Beam: Harm { Rail });

    fn gib(cx: &mut Think, damage: &Damage, next: &mut InnerHandler<Damage, &Health>) {
        let fatal = Damage(next.components().0, Beam::Rail.into());
        next.call(cx, if damage.1 == Harm::Bullet { &fatal } else { damage });
    }

    pub fn module() -> Module {
        Module::new("instagib", 1, |game| game.variants::<Beam>().mutate_handler("base::hurt", gib))
            .requires("base", 1..=1)
    }
}

/// Grazes one soldier with a bullet and another with fire, and returns the causes of any deaths.
fn skirmish(mut sim: Simulation) -> Result<Vec<String>, Box<dyn std::error::Error>> {
    for harm in [base::Harm::Bullet, base::Harm::Fire] {
        let soldier = base::Soldier::spawn(sim.world_mut(), ());
        sim.input_sender().send(soldier.entity(), base::Damage(10, harm.into()))?;
    }
    sim.tick()?;
    Ok(sim.events::<base::Died>().map(|died| died.0.to_string()).collect())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let plain = || Simulation::builder().module(base::module());
    let before = skirmish(plain().build()?)?;
    let after = skirmish(plain().module(instagib::module()).build()?)?;
    println!("deaths without the mod: {before:?}; with it: {after:?}");
    assert!(before.is_empty());
    assert_eq!(after, ["Rail"]);
    Ok(())
}
