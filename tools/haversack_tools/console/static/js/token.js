// The visitor's token. Open tabs share it, and it is gone when the last one closes.
// A cookie would not do: a browser sends those to every port of a host.

const KEY = "haversack-token";
const tabs = new BroadcastChannel(KEY);

tabs.onmessage = ({ data }) => {
  if (data.asking && token()) tabs.postMessage({ token: token() });
  if ("token" in data && data.token !== token()) adopt(data.token);
};

export function token() {
  return sessionStorage.getItem(KEY) ?? "";
}

export function setToken(secret) {
  tabs.postMessage({ token: secret });
  adopt(secret);
}

export function askOtherTabs() {
  if (!token()) tabs.postMessage({ asking: true });
}

function adopt(secret) {
  sessionStorage.setItem(KEY, secret);
  dispatchEvent(new Event("visitorchange"));
}
