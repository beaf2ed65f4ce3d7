// Ends a contestant's process if it opens a connection, so that telemetry which a new version adds cannot leave.
import { Socket } from "node:net";

Socket.prototype.connect = () => {
  console.error(new Error("A contestant tried to open a connection.").stack);
  process.exit(1);
};
