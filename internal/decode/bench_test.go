package decode

import "testing"

// BenchmarkRows decodes each fixture. Those in testdata are tiny: point -fixtures at a folder of real files.
func BenchmarkRows(b *testing.B) {
	const batch = 32
	for _, f := range fixtures(b) {
		if f.Refusal != "" {
			continue
		}
		b.Run(f.name, func(b *testing.B) {
			stride := 3 * mustOpen(b, f.data).Width
			dst := make([]byte, batch*stride)
			b.ReportAllocs()
			for b.Loop() {
				im := mustOpen(b, f.data)
				rows, err := im.Rows(b.Context(), nil)
				for y := 0; y < im.Height && err == nil; y += batch {
					err = rows.Read(dst, stride, min(batch, im.Height-y))
				}
				if err != nil {
					b.Fatal(err)
				}
				rows.Close()
			}
		})
	}
}

func BenchmarkOpen(b *testing.B) {
	for _, name := range []string{"orientation-6.jpg", "progressive.jpg", "lossy.webp", "plain.gif", "24.bmp", "rgb8.tif", "plain.heic"} {
		data := readFixture(b, name)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				mustOpen(b, data)
			}
		})
	}
}
