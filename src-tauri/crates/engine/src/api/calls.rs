//! Routes each request to the code that carries it out.

use std::sync::Arc;

use axum::{
    Json,
    response::{IntoResponse, Response},
};
use goal_loop_machine::Command;
use goal_loop_protocol::{ApiError, ApiResult, Call, Envelope, Request};

use crate::{
    context::blocking,
    doctor,
    manager::{Caller, SessionManager},
    report,
};

pub async fn carry_out(manager: &Arc<SessionManager>, envelope: Envelope) -> ApiResult<Response> {
    let Envelope { request, env, confirmed } = envelope;
    let context = &manager.context;
    if !request.only_reads() && context.is_marked(&env) {
        return Err(ApiError::refused(
            "This command was run from the shell of an agent that Goal Loop runs, and an agent may not control \
             loops. Run it from your own terminal.",
        ));
    }
    if !request.only_reads_the_store() {
        // The file watcher may not have fired yet for an edit made just before this command.
        context.settings.reload();
    }
    let caller = Caller { env, confirmed };

    // Each arm's value must have the type that the protocol declares for that call's reply.
    macro_rules! route {
        ($($name:ident($call:ident) => $reply:expr,)*) => {
            match request {
                $(Request::$name($call) => {
                    let $call = *$call;
                    let reply: ApiResult<<goal_loop_protocol::call::$name as Call>::Reply> = $reply;
                    Ok(Json(reply?).into_response())
                })*
            }
        };
    }
    let command = async |id: &str, command| manager.command(id, command, &caller).await;
    route! {
        Open(call) => manager.open(call, &caller).await,
        Demo(call) => manager.demo(call.tether, &caller).await,
        StartLoop(call) => manager.start_loop(&call.id, call.goal_loop, &caller).await,
        EditLoop(call) => command(&call.id, Command::EditLoop(manager.loop_changes(call.changes, &caller)?)).await,
        Say(call) => command(&call.id, Command::Say { text: call.text, now: call.now == Some(true) }).await,
        SendNow(call) => command(&call.id, Command::SendNow(call.message)).await,
        Withdraw(call) => command(&call.id, Command::Withdraw(call.message)).await,
        Resend(call) => command(&call.id, Command::Resend(call.message)).await,
        Interrupt(call) => command(&call.id, Command::Interrupt).await,
        Pause(call) => command(&call.id, Command::Pause).await,
        Resume(call) => command(&call.id, Command::Resume).await,
        Stop(call) => command(&call.id, Command::Stop).await,
        RaiseCap(call) => command(&call.id, Command::RaiseCap(call.cap)).await,
        Accept(call) => command(&call.id, Command::Accept).await,
        Answer(call) => {
            let answers = call.answers.unwrap_or_default();
            command(&call.id, Command::Answer { approval: call.approval, allow: call.allow, answers }).await
        },
        Configure(call) => manager.configure(call, &caller).await,
        MarkSeen(call) => command(&call.id, Command::MarkSeen).await,
        Delete(call) => manager.delete(&call.id, &caller).await,
        Branch(call) => manager.branch(&call.id, &caller).await,
        HandOver(call) => command(&call.id, Command::HandOver(call.agent)).await,
        ApplyWorktree(call) => manager.apply_worktree(&call.id, &caller).await,
        DiscardWorktree(call) => manager.discard_worktree(&call.id, &caller).await,
        GetSession(call) => manager.view(&call.id),
        ListSessions(call) => manager.list(call).await,
        Transcript(call) => manager.transcript(call).await,
        GetDiff(call) => manager.diff(&call.id, call.checkpoint).await,
        Restore(call) => manager.restore(&call.id, call.checkpoint).await,
        GetReport(call) => {
            let (context, record) = (context.clone(), manager.record(&call.id).await?);
            let zone = crate::finish_by::time_zone(&caller.env);
            blocking(move || report::build(&context, &record, &zone)).await
        },
        ListAgents(_call) => Ok(goal_loop_agents::list(&context.settings.get().values, &caller.env)),
        ListModels(call) => doctor::list_models(context, &call.agent, &caller.env).await,
        InspectFolder(call) => manager.inspect_folder(call.dir, &caller).await,
        RecentFolders(_call) => manager.recent_folders(),
        Doctor(call) => Ok(doctor::examine(manager, call, &caller).await),
        SetSetting(call) => context.settings.set(&call.key, &call.value),
    }
}
