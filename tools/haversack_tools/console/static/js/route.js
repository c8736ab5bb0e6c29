// The address holds all that a page shows, so any view can be bookmarked or sent to a colleague.

const KEPT_ACROSS_PAGES = ["owner", "zone", "beside", "up"];

export function route() {
  const [, page, query] = location.hash.match(/^#\/(\w*)\??(.*)$/s) ?? [];
  return { page: page ?? "", parameters: Object.fromEntries(new URLSearchParams(query)) };
}

export function href(page, changes = {}) {
  const { parameters } = route();
  const kept = Object.fromEntries(KEPT_ACROSS_PAGES.map((name) => [name, parameters[name]]));
  return `#/${page}?${new URLSearchParams(Object.entries({ ...kept, ...changes }).filter(([, value]) => value))}`;
}

export function go(page, changes) {
  const target = href(page, changes);
  if (target === location.hash) reopen();
  else location.hash = target;
}

export function reopen() {
  dispatchEvent(new Event("hashchange"));
}

/** Records a form in the address, without opening the page anew. */
export function remember(values) {
  history.replaceState(null, "", href(route().page, values));
}
