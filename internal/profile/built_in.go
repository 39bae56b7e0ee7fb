package profile

// reservedNames counts the first built-in profiles, whose names a user's could never have. A stored file may have
// used any other name, and so replaces a built-in profile that came later.
const reservedNames = 6

// builtIn lists how each profile differs from the declared defaults, as NAME=VALUE with spaces between. The first is the default.
var builtIn = []struct{ name, settings string }{
	{"cgformer", ""},
	{"lavt", "decoder=pillow resize_mask=true"},
	{"caris", "decoder=pillow size=448 resize_mask=true"},
	{"rela", "decoder=pillow dtype=uint8 resize_mask=true"},
	{"mmdet", `size=1333x800 keep_ratio=true filter=opencv-linear pad_multiple=32 resize_mask=true mask_dtype=uint8
		rescale=false mean=123.675,116.28,103.53 std=58.395,57.12,57.375`},
	{"voc", "decoder=pillow size=none rescale=false mean=0 std=1 layout=hwc auto_orient=false mask_dtype=float32"},

	{"grounding-dino", huggingFace + `size=1333x800 keep_ratio=true size_rule=detr filter=torchvision-bilinear
		max_tokens=256 pad_to=longest full_stop=true extra_outputs=pixel_mask,token_type_ids`},
	{"owlvit", huggingFace + clipNorm + "size=768 filter=torchvision-bicubic tokenizer=clip-owlvit max_tokens=16"},
	{"clipseg", huggingFace + "size=352 filter=torchvision-bilinear tokenizer=clip max_tokens=77 pad_to=longest"},
	{"sam3", huggingFace + "size=1008 filter=torchvision-bilinear mean=0.5 std=0.5 tokenizer=clip max_tokens=32 extra_outputs=original_sizes"},
	{"clip", huggingFace + clipNorm + `size=224 keep_ratio=true size_rule=shortest-edge filter=torchvision-bicubic crop=224
		tokenizer=clip max_tokens=77 pad_to=longest`},
	{"cris", clipNorm + "size=416 filter=opencv-letterbox tokenizer=clip-openai max_tokens=17 keep_sep=true"},
}

const (
	huggingFace = "decoder=pillow arithmetic=torch-fused truncate=false keep_sep=true "
	clipNorm    = "mean=0.48145466,0.4578275,0.40821073 std=0.26862954,0.26130258,0.27577711 "
)
