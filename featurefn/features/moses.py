"""The feature types that Moses knows. Their lines are valid here, though only a list can give their scores."""

_TYPES = """
    BilingualNPLM BleuScoreFeature ConstrainedDecoding ControlRecombination CorrectionPattern CountNonTerms
    CoveredReferenceFeature DALM DeleteRules DesegModel Distortion DynamicCacheBasedLanguageModel EditOps
    Generation GlobalLexicalModel GlobalLexicalModelUnlimited HyperParameterAsWeight IRSTLM
    InMemoryPerSentenceOnDemandLM InputFeature KENLM LexicalReordering MaxEntLM MaxSpanFreeNonTermSource Mmsapt
    Model1Feature NeuralLM NieceTerminal OpSequenceModel OxFactoredLM OxFactoredMaxentLM OxLM OxSourceFactoredLM
    OxTreeLM PhraseBoundaryFeature PhraseDictionaryALSuffixArray PhraseDictionaryBinary
    PhraseDictionaryBitextSampling PhraseDictionaryCache PhraseDictionaryCompact PhraseDictionaryDynSuffixArray
    PhraseDictionaryDynamicCacheBased PhraseDictionaryFuzzyMatch PhraseDictionaryGroup PhraseDictionaryMemory
    PhraseDictionaryMemoryPerSentence PhraseDictionaryMemoryPerSentenceOnDemand PhraseDictionaryMultiModel
    PhraseDictionaryMultiModelCounts PhraseDictionaryOnDisk PhraseDictionaryScope3
    PhraseDictionaryTransliteration PhraseDistanceFeature PhraseLengthFeature PhraseOrientationFeature
    PhrasePairFeature PhrasePenalty ProbingPT RANDLM ReferenceComparison ReloadingLM
    RulePairUnlexicalizedSource RuleScope RuleTable SRILM SetSourcePhrase SoftMatchingFeature
    SoftSourceSyntacticConstraintsFeature SourceGHKMTreeInputMatchFeature SourceWordDeletionFeature SpanLength
    SparseHieroReorderingFeature SyntacticLanguageModel SyntaxInputWeight SyntaxRHS TargetBigramFeature
    TargetConstituentAdjacencyFeature TargetNgramFeature TargetPreferencesFeature TargetWordInsertionFeature
    TreeStructureFeature UnalignedWordCountFeature UnknownWordPenalty VW VWFeatureContextBigrams
    VWFeatureContextBilingual VWFeatureContextWindow VWFeatureSourceBagOfWords VWFeatureSourceBigrams
    VWFeatureSourceExternalFeatures VWFeatureSourceIndicator VWFeatureSourcePhraseInternal
    VWFeatureSourceSenseWindow VWFeatureSourceWindow VWFeatureTargetBigrams VWFeatureTargetIndicator
    VWFeatureTargetPhraseInternal VWFeatureTargetPhraseScores WordPenalty WordTranslationFeature
"""
MOSES_FEATURES = frozenset(_TYPES.split())
