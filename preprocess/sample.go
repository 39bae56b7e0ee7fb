package preprocess

// File is an uploaded file. Its bytes decide its format; Name is only repeated in Meta.
type File struct {
	Name string
	Data []byte
}

// Box is x1, y1, x2, y2 in pixels of the upright image.
type Box [4]float32

// Sample is one image and what refers to it. Only Image is required.
type Sample struct {
	Image       *File
	Expressions []string
	Masks       []File
	Label       *File
	// Boxes that are empty but not nil give a boxes tensor without rows.
	Boxes []Box
}

// Sequence is one sample of a collation.
type Sequence struct {
	// Features holds the steps one after another, Width values each.
	Features []float32
	Width    int
	Tokens   []int64
}

// Setting is an option's name and its value as a query spells it.
type Setting struct {
	Name, Value string
}
