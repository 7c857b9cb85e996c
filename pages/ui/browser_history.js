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

  const push = history.pushState.bind(history);
  history.pushState = (state, title, address) => {
    const from = new URL(location.href);
    const to = new URL(address, location.href);
    if (from.pathname !== to.pathname) {
      if (hasJustMoved) return;
      // The next page's query can come before its path, and has then overwritten that of the page
      // which is left. Back needs it, for its tab.
      if (addressAtLastAct.pathname === from.pathname) {
        history.replaceState(history.state, title, addressAtLastAct);
      }
      push(state, title, to);
      return;
    }
    const oldLesson = from.searchParams.get("lesson");
    const newLesson = to.searchParams.get("lesson");
    // Nor is such an early query a change of lesson.
    const isOnLessons = from.pathname.endsWith("/learn");
    const isForNextPage = isOnLessons ? !newLesson : newLesson && !oldLesson;
    if (isForNextPage) return;
    if (oldLesson && oldLesson !== newLesson) push(state, title, to);
    else history.replaceState(state, title, to);
  };
}
