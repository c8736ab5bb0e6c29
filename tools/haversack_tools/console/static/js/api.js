// The console's HTTP calls.

import { token } from "./token.js";

export class Failure extends Error {
  constructor({ reason, message }) {
    super(message);
    this.reason = reason;
  }

  /** If so, what was asked may or may not have happened. */
  get unanswered() {
    return ["UNAVAILABLE", "OVERLOADED"].includes(this.reason);
  }
}

export function get(name, parameters = {}, options = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return call(`api/${name}?${query}`, options);
}

export function post(name, body = {}) {
  return call(`api/${name}`, { method: "POST", body: JSON.stringify(body) });
}

async function call(url, { secret = token(), ...options }) {
  const headers = {
    "content-type": "application/json",
    ...(secret && { authorization: `Bearer ${secret}` }),
  };
  let response, answer;
  try {
    response = await fetch(url, { headers, ...options });
    answer = await response.json();
  } catch {
    const message = response
      ? `The console answered with status ${response.status}.`
      : "The console does not answer.";
    throw new Failure({ reason: "UNAVAILABLE", message });
  }
  if (response.status === 401 && secret === token()) dispatchEvent(new Event("turnedaway"));
  if (!response.ok) throw new Failure(answer);
  return answer;
}
