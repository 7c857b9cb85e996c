// Streamlit makes a step of history of each change to the address. Only another page or another
// lesson deserves one: otherwise Back would have to pass every click on a control.
{
  // After Back or Forward the address is right. But the page that was left may still answer, and
  // would then be pushed as a new step. So until the visitor acts again, no other page is.
  let hasJustMoved = false;
  addEventListener("popstate", () => (hasJustMoved = true));
  let addressAtLastAct = new URL(location.href);
  const noteAct = () => {
    hasJustMoved = false;
    addressAtLastAct = new URL(location.href);
  };
  for (const act of ["pointerdown", "keydown", "click"]) {
    addEventListener(act, noteAct, { capture: true });
  }

  const lessonOf = (url) => url.searchParams.get("lesson");
  // A page's query can come before its path, or after the page was left. Only Lessons names a
  // lesson, and it always does.
  const isOtherPagesQuery = (from, to) =>
    from.pathname.endsWith("/learn") ? !lessonOf(to) : lessonOf(to) && !lessonOf(from);

  const push = history.pushState.bind(history);
  const replace = history.replaceState.bind(history);

  history.pushState = (state, title, address) => {
    const from = new URL(location.href);
    const to = new URL(address, location.href);
    if (from.pathname !== to.pathname) {
      if (hasJustMoved) return;
      // The next page's query may already have overwritten that of the page which is left. Back
      // needs it, for its tab.
      if (addressAtLastAct.pathname === from.pathname) replace(history.state, title, addressAtLastAct);
      push(state, title, to);
    } else if (!isOtherPagesQuery(from, to)) {
      const isOtherLesson = lessonOf(from) && lessonOf(from) !== lessonOf(to);
      if (isOtherLesson) push(state, title, to);
      else replace(state, title, to);
    }
  };

  // Just after Back or Forward, Streamlit changes the address in this way instead.
  history.replaceState = (state, title, address) => {
    const from = new URL(location.href);
    const to = new URL(address ?? location.href, location.href);
    if (from.pathname !== to.pathname || !isOtherPagesQuery(from, to)) replace(state, title, to);
  };
}
