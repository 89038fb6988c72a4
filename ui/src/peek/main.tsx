import "../styles/index.css";
import { createRoot } from "react-dom/client";
import { followEngine } from "../engine/store";
import { Peek } from "./Peek";

followEngine();

createRoot(document.getElementById("root") as HTMLElement).render(<Peek />);
