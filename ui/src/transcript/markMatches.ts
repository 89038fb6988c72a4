/** Marks `query` in an element's text, leaving the elements alone, until the returned function is called. */
export function markMatches(element: Element, query: string) {
  // Older WebKit cannot, and there the row's own mark has to do.
  if (!("highlights" in CSS)) return;
  const pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
  const mark = () => {
    const highlight = new Highlight();
    const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    for (let node = texts.nextNode(); node; node = texts.nextNode()) {
      for (const found of node.textContent?.matchAll(pattern) ?? []) {
        const range = new Range();
        range.setStart(node, found.index);
        range.setEnd(node, found.index + found[0].length);
        highlight.add(range);
      }
    }
    CSS.highlights.set("match", highlight);
  };
  const observer = new MutationObserver(mark);
  observer.observe(element, { subtree: true, childList: true, characterData: true });
  mark();
  return () => {
    observer.disconnect();
    CSS.highlights.delete("match");
  };
}
