interface Findable {
  id: string;
  title: string;
}

/** Those whose title or id holds every word, with an exact id or title first, then titles that start so. */
export function search<T extends Findable>(items: T[], typed: string): T[] {
  const query = typed.trim().toLowerCase();
  const words = query.split(/\s+/);
  const rank = ({ id, title }: T) => {
    const name = title.toLowerCase();
    return id === query || name === query ? 0 : name.startsWith(query) ? 1 : 2;
  };
  return items
    .filter(({ id, title }) => words.every((word) => `${title} ${id}`.toLowerCase().includes(word)))
    .sort((a, b) => rank(a) - rank(b));
}
