import "../styles/index.css";
import { createRoot } from "react-dom/client";
import { listenForActions } from "../actions/listen";
import { followAgents } from "../agents/store";
import { followEngine } from "../engine/store";
import { App } from "./App";
import { followSessions } from "./followSessions";

followEngine();
followAgents();
followSessions();
listenForActions();
createRoot(document.getElementById("root") as HTMLElement).render(<App />);
