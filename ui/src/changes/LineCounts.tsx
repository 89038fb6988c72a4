export const LineCounts = ({ added, removed }: { added: number; removed: number }) => (
  <span className="number">
    <span className="tone-good">+{added}</span> <span className="tone-bad">−{removed}</span>
  </span>
);
