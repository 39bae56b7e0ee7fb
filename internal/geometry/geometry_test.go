package geometry

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSizesFollowTheSteps(t *testing.T) {
	g := New(Size{480, 640}, 6).Resize(MMDetection, Size{1333, 800}).CenterCrop(Size{1000, 900}, math.Floor).Flip().Pad(Size{1001, 1}, 32)
	got := []Size{g.Upright(), g.Resized(), g.Unpadded(), g.Padded()}
	if want := []Size{{640, 480}, {1067, 800}, {1000, 900}, {1024, 928}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if g.Kept() != image.Rect(33, 0, 1033, 800) || g.Placed() != image.Rect(0, 50, 1000, 850) {
		t.Errorf("keeps %v, and places it at %v", g.Kept(), g.Placed())
	}
}

// In transformers, a picture of 2 pixels in a crop of 5 starts at 1 with torchvision, and at 2 with PIL.
func TestCropThatIsLargerThanThePicture(t *testing.T) {
	for name, tt := range map[string]struct {
		round func(float64) float64
		want  []int32
	}{
		"torchvision": {math.Trunc, []int32{Outside, 0, 1, Outside, Outside}},
		"PIL":         {math.Floor, []int32{Outside, Outside, 0, 1, Outside}},
	} {
		columns, rows := New(Size{2, 6}, 1).CenterCrop(Size{5, 3}, tt.round).Sources(nil)
		if !slices.Equal(columns, tt.want) || !slices.Equal(rows, []int32{1, 2, 3}) {
			t.Errorf("%s: columns %v, rows %v", name, columns, rows)
		}
	}
}

func TestLetterboxCentresThePhoto(t *testing.T) {
	g := New(Size{640, 480}, 1).Letterbox(Size{416, 416})
	if got := g.Photo(); got != image.Rect(0, 52, 416, 364) {
		t.Errorf("the photo is at %v", got)
	}
	if got := g.MoveBox(Box{-10, -10, 320, 240}); got != (Box{0, 52, 208, 208}) {
		t.Errorf("the box is at %v", got)
	}
}

func TestRestoringUndoesMoving(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	size := func() Size { return Size{50 + random.IntN(400), 50 + random.IntN(400)} }
	for range 500 {
		g := New(size(), 1+random.IntN(8))
		if random.IntN(2) == 0 {
			g = g.Resize(Stretch, size())
		} else {
			g = g.Letterbox(size())
		}
		g = g.CenterCrop(size(), math.Floor)
		mirrored := random.IntN(2)
		if mirrored == 1 {
			g = g.Flip()
		}
		g = g.Pad(size(), 8)

		photo := g.Photo().Inset(2)
		want := Box{float32(photo.Min.X), float32(photo.Min.Y), float32(photo.Max.X), float32(photo.Max.Y)}
		back := g.RestoreBox([4]float64{float64(want[0]), float64(want[1]), float64(want[2]), float64(want[3])})
		got := g.MoveBox(Box{float32(back[0]), float32(back[1]), float32(back[2]), float32(back[3])})
		got[0], got[2] = got[0]+float32(mirrored), got[2]+float32(mirrored) // mmdetection's W - x - 1.
		for i := range got {
			if math.Abs(float64(got[i]-want[i])) > 1e-3 {
				t.Fatalf("%+v: %v came back as %v", g, want, got)
			}
		}
	}
}
