//! The desktop app: windows, menus, tray and shortcut around a client of the engine.
//!
//! Everything native is changed on the main thread, through [`on_main`], so no task waits for it.

#![cfg_attr(not(debug_assertions), windows_subsystem = "windows")]

mod commands;
mod launch;
mod link;
mod menu;
mod overview;
mod pages;
mod peek;
mod quit;
mod shortcut;
mod subscriptions;
mod surroundings;
mod tray;
mod webview;
mod window;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};
use goal_loop_platform::Home;
use tauri::{AppHandle, Manager, RunEvent, WindowEvent, async_runtime};
use tauri_plugin_window_state::StateFlags;

use launch::Launch;
use link::Link;

fn main() -> ExitCode {
    let launch = match Launch::from_args(std::env::args_os()) {
        Ok(launch) => launch,
        Err(exit) => return exit.report(),
    };
    match run(launch) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("goal-loop-desktop: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(launch: Launch) -> Result<()> {
    surroundings::require_display()?;
    // Taken first, so that agents get nothing that is set for the webview.
    let own_env = goal_loop_platform::environment();
    // SAFETY: no thread has been started.
    unsafe { webview::choose_renderer() };
    let link = Link::new(own_env);
    let home = Home::locate().context("the data folder could not be found. Set GOAL_LOOP_HOME")?;
    goal_loop_platform::create_private_dir(&home.data).with_context(|| {
        format!("{} could not be created. Set GOAL_LOOP_HOME to a writable folder", home.data.display())
    })?;
    let mut context = tauri::generate_context!();
    surroundings::scope_to_home(context.config_mut(), &home);

    let window_state = tauri_plugin_window_state::Builder::new()
        .with_state_flags(StateFlags::SIZE | StateFlags::POSITION | StateFlags::MAXIMIZED)
        .with_denylist(&[window::PEEK]);
    let app = tauri::Builder::default()
        .plugin(tauri_plugin_single_instance::init(|app, args, _| {
            if let Ok(launch) = Launch::from_args(args) {
                on_main(app, move |app| launch.show(app));
            }
        }))
        .plugin(window_state.build())
        .plugin(tauri_plugin_dialog::init())
        .plugin(shortcut::plugin())
        .manage(link)
        .manage(overview::Latest::default())
        .manage(pages::Pages::default())
        .manage(peek::Peek::default())
        .manage(shortcut::Binding::default())
        .manage(subscriptions::Subscriptions::default())
        .invoke_handler(commands::handler())
        .on_menu_event(|app, event| menu::chosen(app, event.id().as_ref()))
        .on_window_event(|window, event| {
            if let WindowEvent::CloseRequested { api, .. } = event {
                api.prevent_close();
                match window.label() {
                    window::PEEK => peek::send(window.app_handle(), peek::Input::Hide),
                    _ => quit::close_window(window.app_handle()),
                }
            }
        })
        .setup(move |app| {
            let app = app.handle();
            async_runtime::spawn(link::keep_connected(app.clone(), home));
            window::create_main(app)?;
            launch.show(app);
            async_runtime::spawn(finish_starting(app.clone()));
            async_runtime::spawn(quit::on_signal(app.clone()));
            Ok(())
        })
        .build(context)?;

    app.run(|app, event| match event {
        RunEvent::Exit => async_runtime::block_on(app.state::<Link>().shut_down()),
        #[cfg(target_os = "macos")]
        RunEvent::Reopen { .. } => window::raise_main(app),
        _ => {}
    });
    Ok(())
}

/// The tray and the peek would compete with the first paint, so they follow it.
async fn finish_starting(app: AppHandle) {
    tokio::time::sleep(Duration::from_millis(800)).await;
    on_main(&app, |app| {
        tray::create(app);
        window::prepare_peek(app);
    });
}

/// Runs `work` on the main thread: at once if this is it, and otherwise without waiting.
fn on_main(app: &AppHandle, work: impl FnOnce(&AppHandle) + Send + 'static) {
    let handle = app.clone();
    log_failure("reach the main thread", app.run_on_main_thread(move || work(&handle)));
}

/// For a step whose failure the user can do nothing about, and which must not stop the loops.
fn log_failure<T, E: std::fmt::Display>(step: &str, result: Result<T, E>) {
    if let Err(error) = result {
        tracing::warn!("could not {step}: {error}");
    }
}
