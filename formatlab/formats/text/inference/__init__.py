"""Types that every value fits: `surveying` a block gives `evidence` on a column, which merges and gives `verdicts`."""
