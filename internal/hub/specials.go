package hub

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/refprep/refprep/tokenizer"
)

// roles are the keys that name special tokens, in the order in which transformers numbers new ones.
var roles = []string{"bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token"}

// readSpecials gathers the special and added tokens from all the files that have held them over the years.
func readSpecials(f *folder, class *textClass, file *object) (tokenizer.Specials, error) {
	config := f.tokenizer
	numbered := map[int]tokenizer.AddedToken{}
	if padding := file.child("padding"); padding.has("pad_token") {
		config.putDefaults(`"pad_token": ` + padding.raw("pad_token"))
	}
	config.putDefaults(class.defaults)
	sources := []*object{config}
	if decoder := config.child("added_tokens_decoder"); decoder.exists() {
		for _, key := range decoder.keys() {
			id, err := strconv.Atoi(key)
			if err != nil {
				decoder.fail(key, "should be an id")
			}
			numbered[id] = tokenAt(decoder, key, false)
		}
		return specialsOf(class, sources, numbered), nil
	}

	named, err := f.readObject("special_tokens_map.json")
	if err != nil {
		return tokenizer.Specials{}, err
	}
	sources = append(sources, named)
	added, err := f.readObject("added_tokens.json")
	special := specialsOf(class, sources, nil).Added
	for _, text := range added.keys() {
		isSpecial := slices.ContainsFunc(special, func(token tokenizer.AddedToken) bool { return token.Text == text })
		numbered[get(added, text, 0)] = tokenizer.AddedToken{Text: text, Normalized: !isSpecial}
	}
	tokens, keys := file.list("added_tokens")
	for _, key := range keys {
		numbered[get(tokens.child(key), "id", 0)] = tokenAt(tokens, key, false)
	}
	return specialsOf(class, sources, numbered), cmp.Or(err, named.err(), added.err())
}

// specialsOf joins the numbered tokens with those that some files name. A later file overrides an earlier one.
func specialsOf(class *textClass, sources []*object, numbered map[int]tokenizer.AddedToken) tokenizer.Specials {
	byRole, extra := namedTokens(sources)
	var added, named []tokenizer.AddedToken
	for _, role := range roles {
		if byRole[role].Text != "" {
			named = append(named, byRole[role])
		} else if slices.Contains([]string{class.start, class.end, "pad_token", "unk_token"}, role) {
			sources[0].fail(role, "is empty, and the tokenizer needs it")
		}
	}
	named = append(named, extra...)
	last := map[string]tokenizer.AddedToken{} // A token that is named twice is looked for as its last mention says.
	for _, token := range named {
		last[token.Text] = token
	}
	for _, id := range slices.Sorted(maps.Keys(numbered)) {
		added = append(added, numbered[id])
	}
	for _, token := range named {
		added = append(added, last[token.Text])
	}
	return tokenizer.Specials{
		Start: byRole[class.start].Text, End: byRole[class.end].Text, Pad: byRole["pad_token"].Text, Unknown: byRole["unk_token"].Text,
		Added: added,
	}
}

// namedTokens returns the tokens that have one of the roles, and the other special tokens.
func namedTokens(sources []*object) (byRole map[string]tokenizer.AddedToken, extra []tokenizer.AddedToken) {
	byRole = map[string]tokenizer.AddedToken{}
	var listed []tokenizer.AddedToken
	for i, source := range sources {
		for _, key := range source.keys() {
			switch {
			case slices.Contains(roles, key):
				byRole[key] = tokenAt(source, key, i > 0)
			case strings.HasSuffix(key, "_token") && source.startsWith(key, `"{`):
				extra = append(extra, tokenAt(source, key, i > 0))
			case strings.HasSuffix(key, "_special_tokens") && source.startsWith(key, "[{"):
				// The older name of the list counts only where there is no other.
				if tokens := tokensAt(source, key); key != "additional_special_tokens" || len(listed) == 0 {
					listed = append(listed, tokens...)
				}
			}
		}
	}
	return byRole, append(extra, listed...)
}

// tokensAt reads a list of special tokens, or an object of them.
func tokensAt(source *object, key string) (tokens []tokenizer.AddedToken) {
	var items *object
	var keys []string
	if source.isObject(key) {
		items = source.child(key)
		keys = items.keys()
	} else {
		items, keys = source.list(key)
	}
	for _, each := range keys {
		tokens = append(tokens, tokenAt(items, each, true))
	}
	return tokens
}

// tokenAt reads a token that is a bare string, or an object with its content. special is the default of that object's key.
func tokenAt(source *object, key string, special bool) tokenizer.AddedToken {
	if !source.isObject(key) {
		return tokenizer.AddedToken{Text: get(source, key, "")}
	}
	token := source.child(key)
	token.expect("single_word", "false") // lstrip and rstrip only take white space, which has no token.
	return tokenizer.AddedToken{Text: get(token, "content", ""), Normalized: get(token, "normalized", !get(token, "special", special))}
}
