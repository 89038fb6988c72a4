import "../styles/index.css";
import { createRoot } from "react-dom/client";
import { hidePeek } from "../backend";
import { followEngine } from "../engine/store";
import { Peek } from "./Peek";

followEngine();
addEventListener("keydown", (event) => {
  if (event.key === "Escape") void hidePeek();
});
createRoot(document.getElementById("root") as HTMLElement).render(<Peek />);
