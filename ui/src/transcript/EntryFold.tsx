import { use, type ReactNode } from "react";
import { Fold } from "../common/fields";
import { ReadingContext } from "./reading";

interface Props {
  id: number;
  summary: ReactNode;
  className?: string;
  children: ReactNode;
}

export function EntryFold({ id, ...rest }: Props) {
  const { opened, setOpen } = use(ReadingContext);
  return <Fold open={opened.get(id) ?? false} onToggle={(open) => setOpen(id, open)} {...rest} />;
}
