import { model } from "loopwright";

export default model("openai-compatible:my-model", { url: "http://127.0.0.1:8080/v1" });
