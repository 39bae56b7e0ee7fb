package profile

// builtIn lists how each profile differs from the declared defaults, as NAME=VALUE with spaces between. The first is the default.
var builtIn = []struct{ name, settings string }{
	{"cgformer", ""},
	{"lavt", "decoder=pillow resize_mask=true"},
	{"caris", "decoder=pillow size=448 resize_mask=true"},
	{"rela", "decoder=pillow dtype=uint8 resize_mask=true"},
	{"mmdet", `size=1333x800 keep_ratio=true filter=opencv-linear pad_multiple=32 resize_mask=true mask_dtype=uint8
		rescale=false mean=123.675,116.28,103.53 std=58.395,57.12,57.375`},
	{"voc", "decoder=pillow size=none rescale=false mean=0 std=1 layout=hwc auto_orient=false mask_dtype=float32"},
}
