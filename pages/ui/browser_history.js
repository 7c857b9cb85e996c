// Streamlit makes a step of history of each change to the address. Only another page or another
// lesson deserves one: otherwise Back would have to pass every click on a control.
{
  // After Back or Forward the address is right. But the page that was left may still answer, and
  // would then be pushed as a new step. So until the visitor acts again, no other page is.
  let hasJustMoved = false;
  addEventListener("popstate", () => (hasJustMoved = true));
  for (const act of ["pointerdown", "keydown", "click"]) {
    addEventListener(act, () => (hasJustMoved = false), { capture: true });
  }

  const push = history.pushState.bind(history);
  history.pushState = (state, title, address) => {
    const [from, to] = [location.href, address].map((own) => new URL(own, location.href));
    const [left, opened] = [from, to].map((own) => own.searchParams.get("lesson"));
    if (from.pathname !== to.pathname) return hasJustMoved ? undefined : push(state, title, to);
    // The next page's query can come before its path, and must not spoil the step that is left.
    if (from.pathname.endsWith("/learn") ? !opened : opened && !left) return;
    if (left && left !== opened) push(state, title, to);
    else history.replaceState(state, title, to);
  };
}
