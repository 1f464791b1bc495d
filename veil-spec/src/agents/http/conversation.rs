//! A live conversation with a service, through the routes that its target names.

use futures::FutureExt;
use futures::future::BoxFuture;
use serde_json::Value;

use super::chat::Template;
use crate::base::failure::Outcome;
use crate::data::config::RouteName;
use crate::data::pending::PendingKind;
use crate::data::trace::{Ending, Trace};
use crate::target::service::{Client, HttpRequest};
use crate::target::{Capability, Job, Steer, Steering};

pub(super) struct Conversation<'a> {
    pub(super) template: &'a Template<'a>,
    pub(super) client: &'a Client<'a>,
    /// The settings that the user wants now.
    pub(super) job: Job,
    pub(super) session: Option<String>,
    /// The value of the `waiting` field, while the service waits.
    pub(super) waiting: Option<Value>,
}

/// A request whose answer comes when the turn ends or waits.
type OpenRequest<'a> = BoxFuture<'a, Outcome<Trace>>;

impl<'a> Conversation<'a> {
    pub(super) async fn hold(mut self, steering: &mut Steering) -> Outcome {
        self.session.iter().for_each(|id| steering.session_began(id));
        let mut open = Some(self.chat(self.job.clone()));
        loop {
            let steer = match &mut open {
                None => steering.next().await,
                Some(request) => tokio::select! {
                    biased;
                    trace = request => {
                        open = self.report(trace?, steering)?;
                        continue;
                    }
                    steer = steering.next() => steer,
                },
            };
            let is_in_a_turn = open.is_some() || self.waiting.is_some();
            match steer {
                None => return Ok(()),
                Some(Steer::Change(job)) => self.job = Job { user: self.job.user.clone(), ..*job },
                Some(Steer::Send(text)) if is_in_a_turn => self.tell(RouteName::Queue, &text).await?,
                Some(Steer::Send(text)) => open = Some(self.go_on(text)?),
                Some(Steer::Add(text)) => {
                    self.tell(RouteName::Add, &text).await?;
                    if !is_in_a_turn {
                        steering.rests();
                    }
                }
                Some(Steer::Interrupt) => {
                    self.interrupt(open.take(), steering).await?;
                    steering.rests();
                }
                Some(Steer::InterruptWith(text)) => {
                    self.interrupt(open.take(), steering).await?;
                    open = Some(self.go_on(text)?);
                }
                Some(Steer::Approve(arguments)) => open = Some(self.decide(RouteName::Approve, "", arguments)?),
                Some(Steer::Refuse(reason)) => open = Some(self.decide(RouteName::Refuse, &reason, None)?),
                Some(Steer::Answer(text)) => open = Some(self.decide(RouteName::Answer, &text, None)?),
            }
        }
    }

    /// Gives the request by which the turn goes on, where it does so without the user.
    fn report(&mut self, mut trace: Trace, steering: &Steering) -> Outcome<Option<OpenRequest<'a>>> {
        self.session = trace.session_id.clone().or(self.session.take());
        let Some(pending) = trace.pending.take() else {
            steering.turn_ended(trace);
            steering.rests();
            return Ok(None);
        };
        self.session.iter().for_each(|id| steering.session_began(id));
        self.waiting = Some(self.template.waiting_value(&trace));
        let can_approve = self.client.site.profile().has(Capability::Approvals);
        if pending.kind == PendingKind::Approval && can_approve && !self.job.with_approvals {
            return self.decide(RouteName::Approve, "", None).map(Some);
        }
        steering.waits_for(pending, trace);
        Ok(None)
    }

    fn chat(&self, job: Job) -> OpenRequest<'a> {
        let Self { template, client, .. } = *self;
        let session = self.session.clone();
        async move { template.chat(client, &job, session).await }.boxed()
    }

    fn go_on(&self, text: String) -> Outcome<OpenRequest<'a>> {
        Ok(self.chat(self.job.continued(self.client.site, self.session.clone(), text)?))
    }

    /// The service's answer to a decision is read like that to a chat.
    fn decide(&mut self, route: RouteName, text: &str, arguments: Option<Value>) -> Outcome<OpenRequest<'a>> {
        let request = self.request(route, text, arguments)?;
        self.waiting = None;
        let Self { template, client, .. } = *self;
        let session = self.session.clone();
        let is_streamed = self.job.streamed;
        Ok(async move { template.turn(client, &request, is_streamed, session).await }.boxed())
    }

    async fn interrupt(&mut self, open: Option<OpenRequest<'a>>, steering: &Steering) -> Outcome {
        if open.is_none() && self.waiting.is_none() {
            return Ok(());
        }
        let open = open.unwrap_or_else(|| std::future::ready(Ok(Trace::default())).boxed());
        steering.turn_ended(interrupt(self.template, self.client, &self.job, self.session.as_deref(), open).await?);
        self.waiting = None;
        Ok(())
    }

    async fn tell(&self, route: RouteName, text: &str) -> Outcome {
        self.client.ask(self.request(route, text, None)?).await.map(drop)
    }

    fn request(&self, route: RouteName, text: &str, arguments: Option<Value>) -> Outcome<HttpRequest> {
        let job = Job { prompt: text.to_owned(), ..self.job.clone() };
        let more = [("arguments", arguments.into()), ("waiting", self.waiting.clone().into())];
        self.template.request_to(route, &job, self.session.as_deref(), more)
    }
}

/// However the service then ends the open request, the turn counts as cancelled.
pub(super) async fn interrupt(
    template: &Template<'_>,
    client: &Client<'_>,
    job: &Job,
    session: Option<&str>,
    open: impl Future<Output = Outcome<Trace>>,
) -> Outcome<Trace> {
    let request = template.request_to(RouteName::Interrupt, job, session, [])?;
    let (trace, _) = tokio::try_join!(async { Ok(open.await.unwrap_or_default()) }, client.ask(request))?;
    let session_id = session.map(str::to_owned);
    Ok(Trace { ending: Ending::Canceled, error: None, pending: None, session_id, ..trace })
}
