"""Convert a SmolLM2 checkpoint to an F16 GGUF file: convert.py HF_DIR OUT.gguf"""
import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 (registers bfloat16 with numpy)
import numpy as np
from safetensors import safe_open

src, out = Path(sys.argv[1]), sys.argv[2]
config, tokenizer, tokenizer_config = (
    json.loads((src / f"{name}.json").read_text("utf-8"))
    for name in ("config", "tokenizer", "tokenizer_config")
)
heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]

w = gguf.GGUFWriter(out, "llama")
w.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
w.add_block_count(config["num_hidden_layers"])
w.add_context_length(config["max_position_embeddings"])
w.add_embedding_length(config["hidden_size"])
w.add_feed_forward_length(config["intermediate_size"])
w.add_head_count(heads)
w.add_head_count_kv(kv_heads)
w.add_layer_norm_rms_eps(config["rms_norm_eps"])
w.add_rope_freq_base(config["rope_theta"])
w.add_rope_dimension_count(config["hidden_size"] // heads)

vocab = tokenizer["model"]["vocab"]
tokens = sorted(vocab, key=vocab.get)
assert len(tokens) == config["vocab_size"]
special = {t["content"] for t in tokenizer["added_tokens"] if t["special"]}
w.add_tokenizer_model("gpt2")
w.add_tokenizer_pre("smollm")
w.add_token_list(tokens)
w.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
w.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
w.add_bos_token_id(config["bos_token_id"])
w.add_eos_token_id(config["eos_token_id"])
w.add_add_bos_token(False)
w.add_chat_template(tokenizer_config["chat_template"])

names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
with safe_open(src / "model.safetensors", "np") as f:
    for name in f.keys():
        t = f.get_tensor(name)
        t = t.astype(np.float32 if t.ndim == 1 else np.float16)
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # Transformers rotates the two halves of a head; llama.cpp rotates adjacent pairs.
            n = heads if "q_proj" in name else kv_heads
            t = t.reshape(n, 2, -1, t.shape[1]).swapaxes(1, 2).reshape(t.shape)
        w.add_tensor(names.get_name(name, try_suffixes=(".weight",)), t)

w.write_header_to_file()
w.write_kv_data_to_file()
w.write_tensors_to_file()
w.close()
