/* Vocabularies from tokenizer.json. */
#include "support/grammar.h"

enum { SPECIAL = SAMPLER_PIECE_SPECIAL, END = SAMPLER_PIECE_END };

static const char byte_level[] =
    "{\"added_tokens\": [{\"id\": 0, \"content\": \"<|end|>\", \"special\": true},\n"
    "                  {\"id\": 6, \"content\": \"\\u0120x\", \"special\": false}],\n"
    " \"decoder\": {\"type\": \"ByteLevel\"},\n"
    " \"model\": {\"type\": \"BPE\", \"unk_token\": null, \"end_of_word_suffix\": \"\", "
    "\"merges\": [],\n"
    "  \"vocab\": {\"\\u0120a\": 2, \"<|end|>\": 0, \"\\u010a\": 1, \"\\u00c3\": 3, \"\\u4e2d\": "
    "4}}}";

static sampler_vocab *read_tokenizer(const char *json, const char *end, sampler_error *error)
{
    return sampler_vocab_new_from_tokenizer(json, strlen(json), &end, end ? 1 : 0, NULL, error);
}

static void check_pieces(const char *json, const char *end, const sampler_piece *expected,
                         size_t count)
{
    sampler_vocab *vocab = read_tokenizer(json, end, NULL);
    assert_int_equal(sampler_vocab_size(vocab), count);
    for (size_t id = 0; id < count; id++) {
        note_case("token %zu", id);
        sampler_piece piece = sampler_vocab_piece(vocab, (sampler_token)id);
        assert_int_equal(piece.flags, expected[id].flags);
        assert_int_equal(piece.length, expected[id].length);
        assert_memory_equal(piece.bytes, expected[id].bytes, piece.length);
    }
    sampler_vocab_free(vocab);
}

static void byte_level_bpe_is_decoded(void)
{
    const sampler_piece expected[] = {
        PIECE("<|end|>", SPECIAL | END), PIECE("\n", 0), PIECE(" a", 0), PIECE("\xC3", 0),
        PIECE("\xE4\xB8\xAD", 0),        PIECE("", 0),   PIECE(" x", 0),
    };
    check_pieces(byte_level, "<|end|>", expected, COUNT_OF(expected));
}

static void sentencepiece_bpe_is_decoded(void)
{
    static const char json[] =
        "\xEF\xBB\xBF{\"added_tokens\": [{\"id\": 3, \"content\": \"\\u2581\\u2581\"}],\r\n"
        " \"decoder\": {\"type\": \"Sequence\", \"decoders\": [{\"type\": \"Replace\",\r\n"
        "   \"pattern\": {\"String\": \"\\u2581\"}, \"content\": \" \"}, {\"type\": "
        "\"ByteFallback\"}]},\r\n"
        " \"model\": {\"unk_token\": \"<unk>\", \"vocab\": {\"<unk>\": 0, \"<0x0A>\": 1, "
        "\"\\u2581a\": 2}}}";
    const sampler_piece expected[] = {PIECE("<unk>", SPECIAL), PIECE("\n", 0), PIECE(" a", 0),
                                      PIECE("  ", 0)};
    check_pieces(json, NULL, expected, COUNT_OF(expected));
}

static void unigram_is_decoded(void)
{
    static const char json[] = "{\"decoder\": null, \"pre_tokenizer\": {\"type\": \"Metaspace\"}, "
                               "\"model\": {\"unk_id\": 1,"
                               " \"vocab\": [[\"</s>\", 0], [\"?\", 0], [\"\\u2581the\", -3.5]]}}";
    const sampler_piece expected[] = {PIECE("</s>", END), PIECE("?", SPECIAL), PIECE(" the", 0)};
    check_pieces(json, "</s>", expected, COUNT_OF(expected));
}

static void the_decoder_decides_about_spaces_and_byte_tokens(void)
{
    static const char json[] = "{\"decoder\": {\"type\": \"Metaspace\", \"replacement\": \"_\"},"
                               " \"model\": {\"vocab\": {\"<0x41>\": 0, \"_a\\u2581\": 1}}}";
    const sampler_piece expected[] = {PIECE("<0x41>", 0), PIECE(" a\xE2\x96\x81", 0)};
    check_pieces(json, NULL, expected, COUNT_OF(expected));
}

#define WITH_MODEL(model) "{\"decoder\": {\"type\": \"ByteLevel\"}, \"model\": " model "}"

static void a_bad_file_is_refused_with_its_cause(void)
{
    static const char *const cases[][2] = {
        {"{\"model\":\n", "line 2, column 1"},
        {"{\"vocab_size\": 3}", "no tokenizer.json"},
        {"{\"decoder\": {\"type\": \"WordPiece\"}, \"model\": {\"vocab\": {\"a\": 0}}}", "neither"},
        {WITH_MODEL("{\"end_of_word_suffix\": \"</w>\", \"vocab\": {\"a\": 0}}"), "neither"},
        {WITH_MODEL("{\"vocab\": {}}"), "at least one"},
        {WITH_MODEL("{\"vocab\": {\"a\": -1}}"), "whole number"},
        {WITH_MODEL("{\"vocab\": {\"a\": 1e30}}"), "limit"},
        {WITH_MODEL("{\"vocab\": {\"a\": 0, \"b\": 0}}"), "two tokens"},
        {WITH_MODEL("{\"vocab\": [\"a\"]}"), "a spelling and its score"},
        {WITH_MODEL("{\"vocab\": {\"a\": 0}}, \"added_tokens\": [{\"id\": 1}]"), "an added token"},
    };
    sampler_error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        note_case("%s", cases[i][0]);
        assert_null(read_tokenizer(cases[i][0], NULL, &error));
        assert_contains(error.message, cases[i][1]);
    }
    assert_null(read_tokenizer(byte_level, "</s>", &error));
    assert_contains(error.message, "'</s>' is not in the tokenizer");
}

static void another_kind_of_file_is_named_with_what_to_use(void)
{
    const struct {
        sampler_text file;
        const char *kind, *remedy;
    } cases[] = {
        {TEXT("GGUF\3\0\0\0"), "a GGUF file", "sampler_llama_vocab_new"},
        {TEXT("\n\x0E\n\5<unk>\x15\0\0\0\0\x18\2"), "a SentencePiece model",
         "sampler_vocab_new_spelled"},
        {TEXT("IQ== 0\nIg== 1\n"), "a tiktoken file", "sampler_vocab_new"},
        {TEXT("\xEF\xBB\xBFIQ== 0\r\n"), "a tiktoken file", "sampler_vocab_new"},
        {TEXT("version https://git-lfs.github.com/spec/v1\n"), "a Git LFS pointer", "git lfs pull"},
        {TEXT("{\"config\": {}, \"vocab\": [{\"rank\": 0, \"token_bytes\": \"AA==\"}]}"),
         "tekken.json", "sampler_vocab_new"},
        {TEXT("{\"!\": 0, \"model\": 1, \"vocab\": 2, \"model_type\": 3}"), "a vocab.json",
         "sampler_vocab_new_spelled"},
        {TEXT("{\"tokenizer_class\": \"GPT2Tokenizer\"}"), "a tokenizer_config.json", "beside it"},
        {TEXT("{\"model_type\": \"llama\"}"), "a model's config.json", "beside it"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        note_case("%s", cases[i].kind);
        sampler_error error;
        sampler_text file = cases[i].file;
        assert_null(
            sampler_vocab_new_from_tokenizer(file.bytes, file.length, NULL, 0, NULL, &error));
        assert_contains(error.message, cases[i].kind);
        assert_contains(error.message, cases[i].remedy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(byte_level_bpe_is_decoded),
        TEST(sentencepiece_bpe_is_decoded),
        TEST(unigram_is_decoded),
        TEST(the_decoder_decides_about_spaces_and_byte_tokens),
        TEST(a_bad_file_is_refused_with_its_cause),
        TEST(another_kind_of_file_is_named_with_what_to_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
