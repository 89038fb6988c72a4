/** The stretches of an element's text that match, also those that cross from one node into the next. */
function* rangesOf(element: Element, pattern: RegExp) {
  const nodes: { node: Node; start: number }[] = [];
  let text = "";
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    nodes.push({ node, start: text.length });
    text += node.textContent ?? "";
  }
  for (const found of text.matchAll(pattern)) {
    const end = found.index + found[0].length;
    const first = nodes.findLast(({ start }) => start <= found.index);
    const last = nodes.findLast(({ start }) => start < end);
    if (!first || !last) continue;
    const range = new Range();
    range.setStart(first.node, found.index - first.start);
    range.setEnd(last.node, end - last.start);
    yield range;
  }
}

/** Marks `query` in an element's text, leaving the elements alone, until the returned function is called. */
export function markMatches(element: Element, query: string) {
  // Older WebKit cannot, and there the row's own mark has to do.
  if (!("highlights" in CSS)) return;
  const pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
  const mark = () => CSS.highlights.set("match", new Highlight(...rangesOf(element, pattern)));
  const observer = new MutationObserver(mark);
  observer.observe(element, { subtree: true, childList: true, characterData: true });
  mark();
  return () => {
    observer.disconnect();
    CSS.highlights.delete("match");
  };
}
