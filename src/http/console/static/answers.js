/** The server's own refusal. Anything else that goes wrong leaves open whether a request arrived. */
export class Refused extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** A proxy's error is a page, not JSON, and its text is of no use to anyone. */
export async function answerOf(response) {
  const answer = await response.json().catch(() => undefined);
  if (response.ok && answer) return answer;
  if (response.status === 401) throw new Refused(401, "You are signed out. Reload the page to sign in.");
  if (answer?.detail && response.status < 500) throw new Refused(response.status, answer.detail);
  throw new Error(answer?.detail ?? "The server does not answer.");
}
