//! A live conversation over ACP. The protocol has one prompt at a time, so there is no queue.

use std::collections::VecDeque;

use agent_client_protocol::v1::schema::StopReason;
use tokio::sync::mpsc::UnboundedReceiver;

use super::permission::{Request, Verdict};
use super::session::{self, Choose, OpenSession, Unanswered};
use super::updates::Updates;
use crate::base::failure::Failure;
use crate::base::shared::Shared;
use crate::target::{Job, Site, Steer, Steering};

pub(super) struct Conversation<'a> {
    pub(super) site: &'a Site,
    pub(super) session: OpenSession,
    pub(super) updates: &'a Shared<Updates>,
    pub(super) requests: &'a mut UnboundedReceiver<Request>,
    pub(super) steering: &'a mut Steering,
    /// The settings that the user wants now.
    pub(super) job: Job,
    pub(super) choose: Choose<'a>,
}

impl Conversation<'_> {
    pub(super) async fn hold(mut self) -> Result<(), Unanswered> {
        let id = self.session.id.to_string();
        self.steering.session_began(&id);
        let mut job = self.job.clone();
        loop {
            let next_prompt = self.turn(&job).await?;
            let next_prompt = if next_prompt.is_some() { next_prompt } else { self.rest().await? };
            let Some(prompt) = next_prompt else { return Ok(()) };
            let supplied_before = job.mcp_url().map(str::to_owned);
            job = self.job.continued(self.site, Some(id.clone()), prompt)?;
            // Servers are only given when a session is opened.
            if job.mcp_url() != supplied_before.as_deref() {
                self.session.reopen(self.site, &job, &(self.choose)(&job)).await?;
            }
        }
    }

    /// Gives the message that it was interrupted with, if any.
    async fn turn(&mut self, job: &Job) -> Result<Option<String>, Unanswered> {
        self.updates.lock().begin(self.session.id.to_string());
        let mut answer = std::pin::pin!(self.session.send_prompt(job));
        let mut waiting = VecDeque::<Request>::new();
        let mut is_canceled = false;
        let mut next_prompt = None;
        let ended: Result<StopReason, Unanswered> = loop {
            tokio::select! {
                ended = &mut answer => break ended,
                Some(request) = self.requests.recv() => waiting.push_back(request),
                steer = self.steering.next() => match steer {
                    None => break Ok(StopReason::Cancelled),
                    Some(Steer::Change(job)) => self.change(*job).await?,
                    Some(Steer::Approve(_)) => waiting.pop_front().map_or(Ok(()), |it| it.decide(Verdict::Approved))?,
                    Some(Steer::Refuse(_)) => waiting.pop_front().map_or(Ok(()), |it| it.decide(Verdict::Refused))?,
                    Some(steer @ (Steer::Interrupt | Steer::InterruptWith(_))) => {
                        next_prompt = if let Steer::InterruptWith(prompt) = steer { Some(prompt) } else { None };
                        is_canceled = true;
                        self.session.cancel()?;
                    }
                    Some(other) => return Err(not_in_the_protocol(&other)),
                },
            }
            if is_canceled || !job.with_approvals {
                let verdict = if is_canceled { Verdict::Canceled } else { Verdict::Approved };
                waiting.drain(..).for_each(|request| request.answer(verdict));
            }
            if let Some(request) = waiting.front() {
                self.steering.waits_for(request.pending(), self.updates.lock().so_far());
            }
        };
        waiting.into_iter().for_each(|request| request.answer(Verdict::Canceled));
        let trace = std::mem::take(&mut *self.updates.lock()).into_trace();
        self.steering.turn_ended(session::conclude(trace, ended)?);
        Ok(next_prompt)
    }

    /// Gives the next message, or `None` when the conversation is closed.
    async fn rest(&mut self) -> Result<Option<String>, Unanswered> {
        loop {
            self.steering.rests();
            tokio::select! {
                // No turn is running that it could belong to.
                Some(request) = self.requests.recv() => request.answer(Verdict::Canceled),
                steer = self.steering.next() => match steer {
                    None => return Ok(None),
                    Some(Steer::Send(prompt) | Steer::InterruptWith(prompt)) => return Ok(Some(prompt)),
                    Some(Steer::Change(job)) => self.change(*job).await?,
                    Some(Steer::Interrupt) => {}
                    Some(other) => return Err(not_in_the_protocol(&other)),
                },
            }
        }
    }

    async fn change(&mut self, job: Job) -> Result<(), Unanswered> {
        self.job = job;
        Ok(self.session.choose(self.site, &(self.choose)(&self.job)).await?)
    }
}

fn not_in_the_protocol(steer: &Steer) -> Unanswered {
    Failure::error(format!("ACP has no message for {steer:?}")).into()
}
